// Finds which of many address ranges, which may nest or overlap, holds an address.
#pragma once

#include "base/vector.h"

struct range {
    uint64_t start, end;
    uint32_t value;
    uint32_t skip; // how far back the last range that is still open at `start` lies, or 0
};

struct range_index {
    VECTOR_FIELDS(struct range);
};

static inline void range_index_add(struct range_index *index, uint64_t start, uint64_t end,
                                   uint32_t value)
{
    if (start < end)
        vector_push(index, {start, end, value});
}

// Call it between adding and finding. Ranges that start together stay in the order of adding.
void range_index_sort(struct range_index *index);
// The last range that starts at or before the address, or NULL.
const struct range *range_index_floor(const struct range_index *index, uint64_t address);
// The last range that holds the address, or NULL.
const struct range *range_index_find(const struct range_index *index, uint64_t address);
// The one before `found` that also holds it, or NULL.
const struct range *range_find_previous(const struct range *found, uint64_t address);
