// What every report starts from: the selected part of a profile, summed and assessed.
#pragma once

#include "analyse/arcs.h"
#include "analyse/quality.h"

struct study {
    struct profile *profile;
    const struct selection *selection;
    metric_id metric;
    int64_t total; // in `metric`
    struct weights weights;
    struct arcs arcs;
    struct quality quality;
    VECTOR(metric_id) metrics; // the chosen one, and any other that samples or arcs have
};

// Fills a zeroed one. The profile and the selection must outlive it.
MUST_USE struct error *study_init(struct study *study, struct profile *profile,
                                  const struct selection *selection);
void study_deinit(struct study *study);

// Whether the metric counts the calls themselves, so that arcs have it but no sample does.
bool study_counts_calls(const struct study *study, metric_id metric);
int64_t study_total(const struct study *study, metric_id metric);
bool study_has_metric(const struct study *study, metric_id metric);
// The metric of that name if anything selected has it; else 0.
metric_id study_find_metric(const struct study *study, const char *name);
// Those that have samples.
size_t study_count_threads(const struct study *study);
