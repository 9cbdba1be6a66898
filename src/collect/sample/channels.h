// The perf events of a recording: which there are, where they are opened, and how far the request
// had to step down.
#pragma once

#include "collect/counters/events.h"
#include "collect/sample/rings.h"
#include "collect/sample/sampler.h"
#include "perf/replay.h"

enum channel_purpose {
    CHANNEL_TASKS,   // mappings, names, forks and exits
    CHANNEL_SAMPLES, // what the user asked to sample
    // For the time off the CPU. Stacks are costly, so only so many a second are taken.
    CHANNEL_SWITCHES,
    CHANNEL_SWITCH_STACKS,
    CHANNEL_WAKE_UPS,
    CHANNEL_WAKER_STACKS,
};

// One event, opened on every CPU and, unless whole CPUs are observed, on every thread.
struct channel {
    enum channel_purpose purpose;
    const char *name;
    struct perf_event_attr attributes;
    const struct event *event; // the user's, or NULL
    bool is_optional, is_dropped, is_settled;
    bool is_paced; // see pacing.h
    struct event_metrics metrics;
    struct numbers fds;
};

struct channels {
    VECTOR_FIELDS(struct channel);
    struct sampling *sampling;
    struct event_list events;
    struct id_map by_id;
    // Events are on whole CPUs, and sonde picks out its tasks. Short processes then get their
    // share of samples, and threads need no descriptors.
    bool per_cpu;
    bool may_overlap; // a thread may have inherited an event and also have one of its own
    struct wake_up_layout {
        uint32_t flags_offset, tid_offset;
    } wake_up_layout;
};

// Decides what to open. It opens nothing.
MUST_USE struct error *channels_init(struct channels *channels, struct sampling *sampling);
void channels_deinit(struct channels *channels);

// Opens and starts them; on a held command, they start with its exec.
MUST_USE struct error *channels_open(struct channels *channels, const struct rings *rings);
void channels_stop(const struct channels *channels);
// Stops or restarts those for the time off the CPU.
void channels_report_switches(const struct channels *channels, bool is_wanted);

// The first of that purpose that is open, or NULL.
struct channel *channels_find(const struct channels *channels, enum channel_purpose purpose);

// As the kernel gives them.
struct channel_totals {
    uint64_t count;
    uint64_t lost; // samples; 0 unless the channel has PERF_FORMAT_LOST
};

// On every CPU and in every task.
struct channel_totals channel_totals(const struct channel *channel);
// The nanoseconds between the samples of a clock.
uint64_t channel_clock_period(const struct channel *clock);
