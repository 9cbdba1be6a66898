// The open counters of one run: each event at each place that a scope covers.
#pragma once

#include "collect/counters/opening.h"

#define COUNTER_TIMER SIZE_MAX

struct counter {
    int fd;
    size_t event; // its index, or COUNTER_TIMER
    struct perf_place place;
    size_t first_timer, timer_count; // the counters that time its task on each CPU, if it needs any
    struct reading total;            // as last read
    struct reading change;           // since the reading before
};

struct counters {
    VECTOR_FIELDS(struct counter);
    bool may_miss_threads; // they were started faster than counters could be opened on them
};

// `command` is the held target of a SCOPE_COMMAND.
MUST_USE struct error *counters_open(struct counters *counters, struct opening *opening,
                                     const struct scope *scope, pid_t command);
void counters_deinit(struct counters *counters);
// In place of the deinit. The last close of each tracepoint makes the kernel wait for tens of
// milliseconds, so a child process is left to do that waiting.
void counters_close_in_background(struct counters *counters, const struct event_list *events);

// Starts those that do not wait for an exec.
void counters_start(const struct counters *counters, const struct opening *opening);
// Updates each `change`.
void counters_read(struct counters *counters, const struct event_list *events);
