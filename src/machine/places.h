// The unwinder's cache. Recording waits for memory more than for anything else, so a place lies
// in its hash slot, where a TABLE would take a second read.
#pragma once

#include "base/hash_index.h"
#include "profile/tables.h"
#include "unwind/rule.h"

// An address as the unwinder meets it: where the CPU was, or where a call will return to.
struct code_place {
    uint64_t key; // see place_key()
    struct rule rule;
    frame_id frame; // 0 if no call can return here
};

struct places {
    struct code_place *slots; // a free one has the key 0
    size_t mask, count;
};

static inline uint64_t place_key(uint64_t elf_address, bool is_in_call)
{
    return elf_address << 2 | (uint64_t)is_in_call << 1 | 1;
}

// The key's slot, or the free one where it belongs.
static inline struct code_place *places_slot(const struct places *places, uint64_t key)
{
    for (size_t at = hash_mix(key);; at++) {
        struct code_place *slot = &places->slots[at & places->mask];
        if (slot->key == key || !slot->key)
            return slot;
    }
}

// NULL if it is not there.
static inline const struct code_place *places_find(const struct places *places, uint64_t key)
{
    const struct code_place *slot = places->count ? places_slot(places, key) : NULL;
    return slot && slot->key ? slot : NULL;
}

void places_add(struct places *places, struct code_place place);
void places_deinit(struct places *places);
