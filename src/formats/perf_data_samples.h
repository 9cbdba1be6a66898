// Turns the samples and losses of a perf.data file into facts. Its events become the metrics that
// they would be in `perf script` text.
#pragma once

#include "formats/perf_script_events.h"
#include "perf/recorded_stacks.h"

struct data_samples {
    const struct layout *layout;
    struct machine *machine;

    struct script_events events;
    struct recorded_stacks stacks;
    TABLE(struct record_count) last_counts; // by ID
    const struct perf_event *main_event;    // the first that is not a dummy
    bool has_main_samples;
    metric_id first_sampled;
    uint64_t first_time, last_time;
    uint64_t lost, lost_by_perfs_count;
};

void data_samples_deinit(struct data_samples *samples);
MUST_USE struct error *data_samples_add(struct data_samples *samples,
                                        const struct perf_event *event, struct record record);
void data_samples_add_loss(struct data_samples *samples, const struct record *record);
// Adds the notes, and says how the samples were taken.
void data_samples_finish(struct data_samples *samples);
