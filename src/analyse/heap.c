#include "analyse/heap.h"

#include <inttypes.h>
#include <math.h>

#define DEVIATIONS 1.96

static const char *const names[HEAP_METRIC_COUNT] = {
    [HEAP_PEAK_BYTES] = "peak-bytes",
    [HEAP_LIVE_BYTES] = "live-bytes",
    [HEAP_ALLOC_BYTES] = "alloc-bytes",
    [HEAP_ALLOC_COUNT] = "alloc-count",
    [HEAP_SHORT_LIVED] = "short-lived",
    [HEAP_LIVE_COUNT] = "live-count",
    [HEAP_GROWTH_BYTES] = "growth-bytes",
    [HEAP_SAMPLES] = "samples",
    [HEAP_COUNT_VARIANCE] = "alloc-count-variance",
};

void heap_describe(struct profile *profile, uint64_t sample_interval, bool has_mappings)
{
    profile_set_text(profile, PROPERTY_DEFAULT_METRIC, names[HEAP_PEAK_BYTES]);
    AUTO_FREE char *method =
        sample_interval ? string_format("one sample for every %" PRIu64 " bytes%s", sample_interval,
                                        has_mappings ? ", with every mapping" : "")
                        : string_format("every allocation%s", has_mappings ? " and mapping" : "");
    profile_set_text(profile, PROPERTY_METHOD, method);
    if (sample_interval)
        profile_set_integer(profile, PROPERTY_SAMPLE_INTERVAL, (int64_t)sample_interval);
}

struct heap_metrics heap_metrics_define(struct profile *profile, bool is_sampled)
{
    for (size_t i = 0; i < (is_sampled ? HEAP_METRIC_COUNT : HEAP_SAMPLES); i++)
        profile_metric(profile, names[i]);
    return heap_metrics_find(profile);
}

struct heap_metrics heap_metrics_find(const struct profile *profile)
{
    int64_t interval = profile_get_integer(profile, PROPERTY_SAMPLE_INTERVAL, 0);
    struct heap_metrics metrics = {.sample_interval = (double)MAX(interval, 0)};
    for (size_t i = 0; i < HEAP_METRIC_COUNT; i++)
        metrics.ids[i] = profile_find_metric(profile, names[i]);
    return metrics;
}

enum heap_metric heap_metric_of(const struct heap_metrics *metrics, metric_id metric)
{
    enum heap_metric found = 0;
    while (found < HEAP_METRIC_COUNT && (!metric || metrics->ids[found] != metric))
        found++;
    return found;
}

// A block of size s that is picked with chance p adds s²(1 - p)/p to the variance of a sum of
// bytes, which is at most s times the interval. Other counts are taken to have the sizes of all.
static double variance_of(double interval, enum heap_metric metric, const int64_t *values)
{
    double value = metric < HEAP_METRIC_COUNT ? (double)values[metric] : 0;
    switch (metric) {
    case HEAP_PEAK_BYTES:
    case HEAP_LIVE_BYTES:
    case HEAP_ALLOC_BYTES:
        return interval * value;
    case HEAP_GROWTH_BYTES: {
        double turnover = fmin((double)values[HEAP_ALLOC_BYTES], (double)values[HEAP_LIVE_BYTES]);
        return interval * fmax(fabs(value), 2 * turnover - value);
    }
    case HEAP_ALLOC_COUNT:
    case HEAP_SHORT_LIVED:
    case HEAP_LIVE_COUNT:
        return (double)values[HEAP_COUNT_VARIANCE] * value /
               fmax((double)values[HEAP_ALLOC_COUNT], 1);
    default:
        return 0;
    }
}

double heap_margin(const struct heap_metrics *metrics, enum heap_metric metric,
                   const int64_t values[static HEAP_METRIC_COUNT])
{
    return DEVIATIONS * sqrt(fmax(0, variance_of(metrics->sample_interval, metric, values)));
}

double heap_unit_margin(const struct heap_metrics *metrics, metric_id metric)
{
    static const int64_t one_byte[HEAP_METRIC_COUNT] = {
        [HEAP_PEAK_BYTES] = 1, [HEAP_LIVE_BYTES] = 1, [HEAP_ALLOC_BYTES] = 1};
    enum heap_metric which = heap_metric_of(metrics, metric);
    return which == HEAP_GROWTH_BYTES ? 0 : heap_margin(metrics, which, one_byte);
}

double heap_total_margin(const struct heap_metrics *metrics, metric_id metric,
                         const struct study *study)
{
    int64_t values[HEAP_METRIC_COUNT];
    for (size_t i = 0; i < HEAP_METRIC_COUNT; i++)
        values[i] = metrics->ids[i] ? study_total(study, metrics->ids[i]) : 0;
    return heap_margin(metrics, heap_metric_of(metrics, metric), values);
}

double heap_unit_variance(const struct study *study)
{
    struct heap_metrics metrics = heap_metrics_find(study->profile);
    if (!metrics.sample_interval || !study->total)
        return 0;
    double deviation = heap_total_margin(&metrics, study->metric, study) / DEVIATIONS;
    return deviation * deviation / fabs((double)study->total);
}
