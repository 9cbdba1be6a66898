// A set-associative cache that replaces the line used longest ago.
//
// A hit moves nothing: a table of hints leads from a line to the slot where it was last seen, and
// the slot gets a new stamp. Only a miss, or a hint that another line took, searches a set.
#pragma once

#include "collect/cache/geometry.h"

#define CACHE_HINTS ((size_t)1 << 16)
#define CACHE_USUAL_WAYS 8 // the search is compiled once more for these
// Stamps are multiples of this, which leaves room for a way's number: the least stamp then names
// its way, and finding it takes no branch that could be mispredicted.
#define CACHE_TICK CACHE_MAX_WAYS

// Two caches may share one `struct cache`, so that a hit need not ask which of them it is in.
struct cache_bank {
    uint32_t first_slot, sets, ways;
};

struct cache {
    uint64_t *lines;  // by slot; 0 for none, so no line may have that number
    uint64_t *stamps; // by slot
    uint32_t *hints;
    uint64_t clock;
    uint32_t slot_count;
    struct cache_bank banks[2];
};

void cache_init(struct cache *cache, const struct cache_shape *shapes, size_t count,
                uint32_t line_size);
void cache_deinit(struct cache *cache);

static inline __attribute__((always_inline)) uint32_t
cache_search_set(const struct cache *cache, uint32_t first, uint64_t ways, uint64_t line)
{
    const uint64_t *lines = cache->lines + first, *stamps = cache->stamps + first;
    // The ways take turns between two minima, which the CPU can work on at once.
    uint64_t oldest = UINT64_MAX, other = UINT64_MAX;
#pragma GCC unroll 8
    for (uint64_t way = 0; way < ways; way++) {
        if (UNLIKELY(lines[way] == line))
            return first + way;
        uint64_t least = MIN(other, stamps[way] + way);
        other = oldest;
        oldest = least;
    }
    return first + MIN(oldest, other) % CACHE_TICK;
}

// The slot that holds the line, or else the one that is to give way to it.
static inline __attribute__((always_inline)) uint32_t
cache_search(const struct cache *cache, struct cache_bank bank, uint64_t line)
{
    uint64_t set = bank.sets & (bank.sets - 1) ? line % bank.sets : line & (bank.sets - 1);
    uint32_t first = bank.first_slot + (uint32_t)set * bank.ways;
    return bank.ways == CACHE_USUAL_WAYS ? cache_search_set(cache, first, CACHE_USUAL_WAYS, line)
                                         : cache_search_set(cache, first, bank.ways, line);
}

// Returns whether the line missed. Either way it is then in `*slot`.
static inline __attribute__((always_inline)) bool cache_touch(struct cache *cache, unsigned bank,
                                                              uint64_t line, uint32_t *slot)
{
    uint32_t *hint = &cache->hints[line % CACHE_HINTS];
    bool misses = false;
    *slot = *hint;
    if (cache->lines[*slot] != line) {
        *slot = *hint = cache_search(cache, cache->banks[bank], line);
        misses = cache->lines[*slot] != line;
        cache->lines[*slot] = line;
    }
    cache->stamps[*slot] = cache->clock += CACHE_TICK;
    return misses;
}
