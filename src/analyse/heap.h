// What a recording of allocations holds, and how far its estimates can be trusted.
#pragma once

#include "analyse/study.h"

#define HEAP_SIZES "allocation size"               // a histogram, in bytes
#define PROPERTY_SAMPLE_INTERVAL "sample-interval" // integer: bytes allocated for each sample

enum heap_metric {
    HEAP_PEAK_BYTES,
    HEAP_LIVE_BYTES,
    HEAP_ALLOC_BYTES,
    HEAP_ALLOC_COUNT,
    HEAP_SHORT_LIVED, // freed by their thread before it allocated again
    HEAP_LIVE_COUNT,
    HEAP_GROWTH_BYTES, // allocated less freed
    // Only where allocations were sampled.
    HEAP_SAMPLES,
    HEAP_COUNT_VARIANCE,
    HEAP_METRIC_COUNT,
};

struct heap_metrics {
    metric_id ids[HEAP_METRIC_COUNT]; // 0 for one that the profile lacks
    double sample_interval;           // 0 if the figures are exact
};

// Says how the recording is made.
void heap_describe(struct profile *profile, uint64_t sample_interval, bool has_mappings);
struct heap_metrics heap_metrics_define(struct profile *profile, bool is_sampled);
struct heap_metrics heap_metrics_find(const struct profile *profile);

// Other tools' heap profiles have only some of the metrics.
static inline bool heap_is_recorded(const struct heap_metrics *metrics)
{
    for (size_t i = 0; i < HEAP_SAMPLES; i++)
        if (!metrics->ids[i])
            return false;
    return true;
}

// HEAP_METRIC_COUNT if it is none of them.
enum heap_metric heap_metric_of(const struct heap_metrics *metrics, metric_id metric);

// The true figure is within this of the estimate 19 times in 20, or more often. `values` are those
// of one set of stacks, by `enum heap_metric`.
double heap_margin(const struct heap_metrics *metrics, enum heap_metric metric,
                   const int64_t values[static HEAP_METRIC_COUNT]);
// The margin of a value of 1, where that of any other is its square root times this; else 0.
double heap_unit_margin(const struct heap_metrics *metrics, metric_id metric);
// That of the study's total.
double heap_total_margin(const struct heap_metrics *metrics, metric_id metric,
                         const struct study *study);
// The variance of an estimate in the study's metric, for each unit of it; 0 if it is no estimate.
double heap_unit_variance(const struct study *study);
