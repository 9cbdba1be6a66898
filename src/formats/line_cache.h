// Remembers what lines meant, so that each distinct one is parsed once.
//
// A line is known by 96 bits of its hash and not by its text, so a look-up reads one place in
// memory, which can be fetched ahead. Among a billion distinct lines, the odds that any two are
// confused are 1 in 10^11.
#pragma once

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "formats/slice.h"

struct line_key {
    uint64_t low;
    uint32_t high;
};

struct line_entry {
    uint64_t low;
    uint32_t high;
    uint32_t meaning; // 0 marks a free entry
};

struct line_cache {
    struct line_entry *entries;
    size_t mask, count;
};

void line_cache_init(struct line_cache *cache);
void line_cache_deinit(struct line_cache *cache);
// For a line that it does not have. The meaning is not 0.
void line_cache_add(struct line_cache *cache, struct line_key key, uint32_t meaning);

// Also starts to fetch the line's entry.
static inline struct line_key line_cache_key(const struct line_cache *cache, struct slice line)
{
    XXH128_hash_t hash = XXH3_128bits(line.start, slice_length(line));
    __builtin_prefetch(&cache->entries[hash.low64 & cache->mask]);
    return (struct line_key){hash.low64, (uint32_t)hash.high64};
}

// The line's entry, or the free one that would be its.
static inline struct line_entry *line_cache_find(const struct line_cache *cache,
                                                 struct line_key key)
{
    for (size_t position = key.low;; position++) {
        struct line_entry *entry = &cache->entries[position & cache->mask];
        if ((entry->low == key.low && entry->high == key.high) || !entry->meaning)
            return entry;
    }
}
