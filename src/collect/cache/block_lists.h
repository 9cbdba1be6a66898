// The places of a trace's blocks, sorted by who has to look at them. The guest's branches must not
// become branches here, where they would be mispredicted again.
#pragma once

#include "wire/accesses.h"

// The trace was written by another core, so it is fetched well ahead.
#define BLOCKS_AHEAD 64

struct block_list {
    size_t count;
    uint16_t places[CHUNK_BLOCKS];
};

struct block_lists {
    const struct traced_block *blocks;
    size_t count;
    struct block_list with_accesses, conditional, indirect;
};

// Up to the first block without a path. `limit` is at most CHUNK_BLOCKS.
static inline void block_lists_fill(struct block_lists *lists, const struct traced_block *blocks,
                                    size_t limit)
{
    size_t count = 0, with_accesses = 0, conditional = 0, indirect = 0;
#pragma GCC unroll 4
    for (; count < limit; count++) {
        if (!blocks[count].path)
            break;
        __builtin_prefetch(blocks + count + BLOCKS_AHEAD);
        uint32_t outline = blocks[count].outline;
        lists->with_accesses.places[with_accesses] = count;
        lists->conditional.places[conditional] = count;
        lists->indirect.places[indirect] = count;
        with_accesses += (outline & OUTLINE_HAS_ACCESSES) / OUTLINE_HAS_ACCESSES;
        conditional += outline & ENDING_CONDITIONAL;
        indirect += (outline & ENDING_INDIRECT) / ENDING_INDIRECT;
    }
    lists->blocks = blocks;
    lists->count = count;
    lists->with_accesses.count = with_accesses;
    lists->conditional.count = conditional;
    lists->indirect.count = indirect;
}
