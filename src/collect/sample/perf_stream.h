// Turns the records of a live recording into facts.
#pragma once

#include "collect/sample/channels.h"
#include "collect/sample/deep_stacks.h"
#include "collect/sample/off_cpu.h"
#include "collect/sample/overlaps.h"
#include "collect/sample/pacing.h"

struct perf_stream {
    struct sampling *sampling;
    struct channels *channels;
    struct deep_stacks deep_stacks;
    struct off_cpu off_cpu;
    struct overlaps overlaps;
    struct pacing pacing;
    pid_t awaited_exec; // the held command, whose samples are still sonde's own
    const char *loss_remedy;
    // Since these were last cleared.
    bool met_new_task, met_own_mapping, met_foreign_event;
    uint64_t repeated_cpu_time; // see overlaps.h
    uint64_t loss_time;         // of a report of lost samples that are not counted yet, or 0
    uint64_t reported_losses, counted_losses;
    bool met_full_ring;
    uint64_t own_samples, foreign_samples;
};

void perf_stream_init(struct perf_stream *stream, struct channels *channels, bool rings_are_shrunk);
void perf_stream_deinit(struct perf_stream *stream);

// For rings_drain().
void perf_stream_take(void *context, const struct ring *ring, struct bytes bytes);
// Stores the samples that were lost since the last call. False if there were none.
bool perf_stream_count_losses(struct perf_stream *stream, uint64_t time);
void perf_stream_set_paused(struct perf_stream *stream, bool is_paused, uint64_t time);
