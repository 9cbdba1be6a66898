// What a simulation of caches and branches counted, and the rates of its misses.
#pragma once

#include "analyse/tally.h"

// Integers, in bytes. Each level also has its ways, under its name with the suffix.
#define PROPERTY_L1I "cache-l1i"
#define PROPERTY_L1D "cache-l1d"
#define PROPERTY_L2 "cache-l2"
#define PROPERTY_LL "cache-ll"
#define PROPERTY_LINE_SIZE "cache-line"
#define PROPERTY_WAYS_SUFFIX "-ways"

enum miss_metric {
    MISSES_L1I,
    MISSES_L1D,
    MISSES_L2,
    MISSES_LL,
    MISSES_BRANCH,
    MISS_KINDS,
    // What they are misses of.
    TRIES_READS = MISS_KINDS,
    TRIES_WRITES,
    TRIES_INSTRUCTIONS,
    TRIES_BRANCHES,
    MISS_METRIC_COUNT,
};

// Each is 0 if the profile lacks it, and all are unless the study is of a simulation.
struct miss_metrics {
    metric_id ids[MISS_METRIC_COUNT];
};

struct miss_counts {
    int64_t of[MISS_METRIC_COUNT];
};

struct miss_metrics miss_metrics_find(const struct study *study);

static inline bool misses_are_recorded(const struct miss_metrics *metrics)
{
    return metrics->ids[MISSES_L1D];
}

struct miss_counts miss_counts_in_all(const struct miss_metrics *metrics,
                                      const struct study *study);
struct miss_counts miss_counts_of_row(const struct miss_metrics *metrics, const struct tally *tally,
                                      uint32_t row, bool of_total);

// The share of the accesses that reached the level, or of the branches, that missed.
double miss_rate(const struct miss_metrics *metrics, const struct miss_counts *counts,
                 enum miss_metric kind);
