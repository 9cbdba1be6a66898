// The quantiles of any number of durations, in bounded memory.
//
// They are exact for up to DURATIONS_KEPT_EXACTLY. Beyond that they are within 0.4%.
#pragma once

#include "base/vector.h"

#define DURATIONS_KEPT_EXACTLY 8192
// Each doubling of length has 2 to this power buckets.
#define DURATION_BUCKET_BITS 7

struct durations {
    int64_t count, longest;
    VECTOR(int64_t) exact;
    int64_t *buckets; // in their place, once there are too many
};

void durations_deinit(struct durations *durations);
void durations_add_exactly(struct durations *durations, int64_t duration);
// The least that has that share of all at or below it; 0 if there are none.
int64_t durations_quantile(struct durations *durations, double share);

static inline size_t duration_bucket(int64_t duration)
{
    int shift = 63 - DURATION_BUCKET_BITS - __builtin_clzll(duration | 1 << DURATION_BUCKET_BITS);
    return ((size_t)shift << DURATION_BUCKET_BITS) + (duration >> shift);
}

// It must not be negative.
static inline void durations_add(struct durations *durations, int64_t duration)
{
    durations->count++;
    durations->longest = MAX(durations->longest, duration);
    if (durations->buckets)
        durations->buckets[duration_bucket(duration)]++;
    else
        durations_add_exactly(durations, duration);
}
