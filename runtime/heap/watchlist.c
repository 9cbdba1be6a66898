#include "heap/watchlist.h"

#define BUCKET_SLOTS 8
#define SLOTS_KEPT_FOR_OBJECTS 2
#define OVERFLOWED 0x80 // in a count
#define ANY_REASON (WATCHED_SAMPLE | WATCHED_OBJECT)

_Atomic uint32_t watchlist_pages[WATCHLIST_PAGES];
_Atomic uint8_t watchlist_counts[WATCHLIST_BUCKETS];
// An entry is an address, with its reason in the low bits.
static _Alignas(64) _Atomic uintptr_t buckets[WATCHLIST_BUCKETS][BUCKET_SLOTS];

void watchlist_add(const void *block, enum watch_reason reason)
{
    size_t bucket = watchlist_bucket(block);
    ++*watchlist_page(block); // for good, if it overflows
    for (size_t i = reason == WATCHED_OBJECT ? 0 : SLOTS_KEPT_FOR_OBJECTS; i < BUCKET_SLOTS; i++) {
        uintptr_t empty = 0;
        if (atomic_compare_exchange_strong(&buckets[bucket][i], &empty,
                                           (uintptr_t)block | reason)) {
            watchlist_counts[bucket]++;
            return;
        }
    }
    watchlist_counts[bucket] |= OVERFLOWED;
}

bool watchlist_has(const void *block, enum watch_reason reason)
{
    if (!watchlist_may_have(block))
        return false;
    for (size_t i = 0; i < BUCKET_SLOTS; i++)
        if (buckets[watchlist_bucket(block)][i] == ((uintptr_t)block | reason))
            return true;
    return false;
}

unsigned watchlist_remove(const void *block)
{
    size_t bucket = watchlist_bucket(block);
    unsigned reasons = watchlist_counts[bucket] & OVERFLOWED ? WATCHED_SAMPLE : 0;
    for (size_t i = 0; i < BUCKET_SLOTS; i++) {
        uintptr_t entry = buckets[bucket][i];
        if ((entry & ~(uintptr_t)ANY_REASON) == (uintptr_t)block) {
            reasons |= entry & ANY_REASON;
            buckets[bucket][i] = 0;
            watchlist_counts[bucket]--;
            --*watchlist_page(block);
        }
    }
    return reasons;
}
