#include "analyse/misses.h"

static const char *const names[MISS_METRIC_COUNT] = {
    [MISSES_L1I] = "l1i-misses",       [MISSES_L1D] = "l1d-misses",
    [MISSES_L2] = "l2-misses",         [MISSES_LL] = "ll-misses",
    [MISSES_BRANCH] = "branch-misses", [TRIES_READS] = "reads",
    [TRIES_WRITES] = "writes",         [TRIES_INSTRUCTIONS] = "instructions",
    [TRIES_BRANCHES] = "branches",
};

struct miss_metrics miss_metrics_find(const struct study *study)
{
    struct miss_metrics metrics = {0};
    bool is_about_them = false;
    for (size_t i = 0; i < MISS_METRIC_COUNT; i++) {
        metrics.ids[i] = profile_find_metric(study->profile, names[i]);
        is_about_them |= metrics.ids[i] == study->metric;
    }
    bool has_rates = metrics.ids[MISSES_L1D] && metrics.ids[TRIES_READS];
    return is_about_them && has_rates ? metrics : (struct miss_metrics){0};
}

struct miss_counts miss_counts_in_all(const struct miss_metrics *metrics, const struct study *study)
{
    struct miss_counts counts;
    for (size_t i = 0; i < MISS_METRIC_COUNT; i++)
        counts.of[i] = study_total(study, metrics->ids[i]);
    return counts;
}

struct miss_counts miss_counts_of_row(const struct miss_metrics *metrics, const struct tally *tally,
                                      uint32_t row, bool of_total)
{
    struct miss_counts counts;
    for (size_t i = 0; i < MISS_METRIC_COUNT; i++) {
        struct cost cost = tally_cost(tally, metrics->ids[i], row);
        counts.of[i] = of_total ? cost.total : cost.self;
    }
    return counts;
}

double miss_rate(const struct miss_metrics *metrics, const struct miss_counts *counts,
                 enum miss_metric kind)
{
    const int64_t *of = counts->of;
    double from_first = (double)of[MISSES_L1I] + (double)of[MISSES_L1D];
    const double tries[MISS_KINDS] = {
        [MISSES_L1I] = (double)of[TRIES_INSTRUCTIONS],
        [MISSES_L1D] = (double)of[TRIES_READS] + (double)of[TRIES_WRITES],
        [MISSES_L2] = from_first,
        [MISSES_LL] = metrics->ids[MISSES_L2] ? (double)of[MISSES_L2] : from_first,
        [MISSES_BRANCH] = (double)of[TRIES_BRANCHES],
    };
    return tries[kind] > 0 ? (double)of[kind] / tries[kind] : 0;
}
