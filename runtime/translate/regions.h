// The program's executable memory. It is learnt from /proc when code is first met there, and
// forgotten when a system call changes it. All of this needs the engine's lock.
#pragma once

#include "translate/block.h"

struct region {
    uint64_t start, end;
    uint32_t mapping;           // on the board; 0 if no file is behind it
    bool may_change;            // without a system call, so its blocks check their own bytes
    const uint8_t *frame_index; // its file's .eh_frame_hdr, or NULL
    struct block *blocks;
    struct region *next;
};

// NULL if the program may not run what is there.
struct region *region_at(uint64_t address);
// These addresses now hold something else, or with `keeps_contents` only have other permissions.
void regions_change(uint64_t start, uint64_t size, bool keeps_contents);

static inline struct code_position region_position(const struct region *region, uint64_t address)
{
    return region && region->mapping
               ? (struct code_position){region->mapping, address - region->start}
               : (struct code_position){0, (uint32_t)address};
}

// By the unwind tables. A part that a compiler has split off, with its frame set up, is none.
bool is_function_start(uint64_t address);
