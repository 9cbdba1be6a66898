// The addresses whose free() matters even when most allocations are passed over. It takes no lock,
// and tells nearly all other addresses apart by one word.
#pragma once

#include <stdatomic.h>

#include "base/compiler.h"

enum watch_reason {
    WATCHED_SAMPLE = 1,
    WATCHED_OBJECT = 2, // the loader's link_map, which it frees when it has unloaded the object
};

#define WATCHLIST_PAGES (1 << 14)

// How many are watched in each page. One cache line of it covers 64 KiB of the heap.
extern __attribute__((visibility("hidden"))) _Atomic uint32_t watchlist_pages[WATCHLIST_PAGES];

static inline _Atomic uint32_t *watchlist_page(const void *block)
{
    uintptr_t address = (uintptr_t)block;
    return &watchlist_pages[(address >> 12) % WATCHLIST_PAGES];
}

// Most addresses fail this already, and nearly all of the rest fail the next.
static inline bool watchlist_is_near(const void *block)
{
    return atomic_load_explicit(watchlist_page(block), memory_order_relaxed);
}

#define WATCHLIST_BUCKETS (1 << 16)

extern __attribute__((visibility("hidden"))) _Atomic uint8_t watchlist_counts[WATCHLIST_BUCKETS];

static inline size_t watchlist_bucket(const void *block)
{
    uintptr_t address = (uintptr_t)block;
    return (address >> 4 ^ address >> 20) % WATCHLIST_BUCKETS;
}

static inline bool watchlist_may_have(const void *block)
{
    return UNLIKELY(watchlist_is_near(block)) &&
           atomic_load_explicit(&watchlist_counts[watchlist_bucket(block)], memory_order_relaxed);
}

void watchlist_add(const void *block, enum watch_reason reason);
bool watchlist_has(const void *block, enum watch_reason reason);
// Returns all its reasons. Where samples once overflowed a bucket, any block counts as one.
unsigned watchlist_remove(const void *block);
