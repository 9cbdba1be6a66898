// A thread that is followed without perf events.
#pragma once

#include "collect/polling/schedule.h"
#include "machine/machine.h"

struct member {
    pid_t tid;
    struct schedule seen; // at the last look
    uint64_t seen_at, changed_at;
    stack_id last_sample;
    uint64_t maps_read_at, maps_cost;
    bool has_known_maps; // as perf events report them
    bool is_halting;     // at sonde's request
    int64_t halts;       // so far

    // For sleeps.c.
    bool is_asleep;
    stack_id last_sleep;
    uint64_t last_awake;      // its present sleep, or else its next, began after this
    int64_t sleeps;           // so far, as of the last one that was seen
    int64_t unplaced_waiting; // time that it has waited, but was not seen to
};

// Traces a stack of the thread, with its state in `context`.
typedef stack_id stack_tracer(struct machine *machine, struct thread *thread, void *context);

// Nothing reports new mappings from outside the process. So a stack that ends too early is traced
// again after a look at them, as often as that is cheap.
stack_id member_trace(struct member *member, struct machine *machine, struct thread *thread,
                      stack_tracer *trace, void *context);
// Now and then looks at the mappings anyway, since one library may take another's place.
void member_refresh_maps(struct member *member, struct machine *machine, struct thread *thread);
// How often the thread has gone to sleep.
int64_t member_count_sleeps(const struct member *member);
