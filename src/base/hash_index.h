// Finds the rows of an array by their hash. The caller keeps the rows and compares them.
#pragma once

#include "base/compiler.h"

#define NOT_FOUND UINT32_MAX

struct hash_slot {
    uint32_t hash;
    uint32_t successor; // the row's index plus one; 0 marks a free slot
};

struct hash_index {
    struct hash_slot *slots;
    uint32_t mask, count;
};

struct hash_probe {
    uint32_t hash, position;
};

void hash_index_deinit(struct hash_index *index);
void hash_index_add(struct hash_index *index, uint32_t hash, uint32_t row);

static inline uint64_t hash_mix(uint64_t value)
{
    __uint128_t product = (__uint128_t)(value ^ 0x2545f4914f6cdd1d) * 0x9e3779b97f4a7c15;
    return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline struct hash_probe hash_index_probe(uint32_t hash)
{
    return (struct hash_probe){hash, hash};
}

static inline void hash_index_prefetch(const struct hash_index *index, uint32_t hash)
{
    if (index->slots)
        __builtin_prefetch(&index->slots[hash & index->mask]);
}

// The next row with the probe's hash, or NOT_FOUND.
static inline uint32_t hash_index_next(const struct hash_index *index, struct hash_probe *probe)
{
    if (!index->slots)
        return NOT_FOUND;
    for (;;) {
        struct hash_slot slot = index->slots[probe->position++ & index->mask];
        if (!slot.successor || slot.hash == probe->hash)
            return slot.successor - 1;
    }
}
