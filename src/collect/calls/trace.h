// Turns the events in the runtime's rings into spans, and into samples of the metric `traced`.
// Called under the profile's lock.
#pragma once

#include "collect/calls/paths.h"
#include "collect/ticks.h"
#include "profile/nest.h"

struct call_lane {
    uint64_t tail;
    pid_t tid;        // 0 while no thread is known to write
    struct nest nest; // its keys are paths
};

struct call_trace {
    struct call_paths *paths;
    struct ticks ticks;
    VECTOR(struct call_lane) lanes;     // by ring
    VECTOR(struct traced_path) by_path; // what each event needs, close together
    VECTOR(uint32_t) with_time;         // the paths that have some to store
};

void call_trace_deinit(struct call_trace *trace);
// Returns the most events that a ring had.
size_t call_trace_drain(struct call_trace *trace, bool is_paused);
// Stores the calls that have ended.
void call_trace_flush(struct call_trace *trace);
// Stores the others too, as unfinished.
void call_trace_finish(struct call_trace *trace);
