// The addresses whose free() matters even when most allocations are passed over. It takes no lock,
// and tells nearly all other addresses apart by one byte.
#pragma once

#include <stdatomic.h>

#include "base/compiler.h"

enum watch_reason {
    WATCHED_SAMPLE = 1,
    WATCHED_OBJECT = 2, // the loader's link_map, which it frees when it has unloaded the object
};

#define WATCHLIST_BUCKETS (1 << 16)

extern __attribute__((visibility("hidden"))) _Atomic uint8_t watchlist_counts[WATCHLIST_BUCKETS];

// Neighbouring blocks get neighbouring buckets, so the counts add few cache misses.
static inline size_t watchlist_bucket(const void *block)
{
    uintptr_t address = (uintptr_t)block;
    return (address >> 4 ^ address >> 20) % WATCHLIST_BUCKETS;
}

static inline bool watchlist_may_have(const void *block)
{
    return atomic_load_explicit(&watchlist_counts[watchlist_bucket(block)], memory_order_relaxed);
}

void watchlist_add(const void *block, enum watch_reason reason);
bool watchlist_has(const void *block, enum watch_reason reason);
// Returns all its reasons. Where samples once overflowed a bucket, any block counts as one.
unsigned watchlist_remove(const void *block);
