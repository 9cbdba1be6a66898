// The live blocks of one process, by address, in 13 to 26 bytes each.
//
// Each region of 64 KiB has a small hash table of its own. So blocks that the program uses together
// share the recorder's cache lines too, and growing never doubles the memory in use.
#pragma once

#include "base/id_map.h"

struct heap_block {
    uint64_t address; // 0 for none
    uint64_t size;
    uint32_t site; // below 2^28
};

struct heap_blocks {
    struct id_map regions;
    struct recent_region *recent; // a cache in front of `regions`
    struct id_map large_sizes;    // by address: those that do not fit an entry
};

void heap_blocks_deinit(struct heap_blocks *blocks);

// Both give the block that had the address, if any. Blocks go by reference: a copy of one that was
// just built would stall the CPU.
void heap_blocks_put(struct heap_blocks *blocks, const struct heap_block *block,
                     struct heap_block *before);
void heap_blocks_take(struct heap_blocks *blocks, uint64_t address, struct heap_block *taken);
// Some time before one of those.
void heap_blocks_prefetch(struct heap_blocks *blocks, uint64_t address);
// Now and then: gives up the regions that have no block.
void heap_blocks_sweep(struct heap_blocks *blocks);
