// Applies perf records, in time order, to a machine. Live ones and those of a file go the same way.
#pragma once

#include "machine/backtrace.h"
#include "perf/record.h"

// Follows mappings, names, forks, execs and exits; other records change nothing.
// With `everything`, it takes in tasks that it has not met. Without, it follows only those that
// the machine knows, and what they start.
void replay_task_event(struct machine *machine, const struct record *record, bool everything);

// The record's thread, or NULL if it is not followed.
struct thread *replay_thread(struct machine *machine, const struct record *record, bool everything);

// Called when the copy of the stack was too short, with the machine's frames as they were before
// the user's. It adds these by its own means.
struct stack_extender {
    enum backtrace_end (*extend)(void *context, struct thread *thread, uint64_t time,
                                 const struct registers *registers, struct bytes stack);
    void *context;
};

// `extender` may be NULL.
stack_id replay_stack(struct machine *machine, struct thread *thread, const struct record *record,
                      const struct stack_extender *extender);
// Its two steps: the machine's frames, and the marker for backtrace_end().
enum backtrace_end replay_frames(struct machine *machine, struct thread *thread,
                                 const struct record *record,
                                 const struct stack_extender *extender);
const char *replay_root(const struct thread *thread, const struct record *record,
                        enum backtrace_end end);

// What a sample weighs in the metrics of its event.
struct event_metrics {
    metric_id count;  // gets 1; it may be 0
    metric_id period; // gets the sample's period
};

// A clock event counts in `cpu`, and any other under its name. The first also counts `samples`,
// and is the profile's default.
struct event_metrics replay_event_metrics(struct profile *profile,
                                          const struct perf_event_attr *attributes,
                                          const char *name, bool is_first);
void replay_add_sample(struct machine *machine, struct thread *thread, const struct record *record,
                       stack_id stack, struct event_metrics metrics);

#define LOSS_BY_FULL_BUFFER "the kernel's buffer was full"
void replay_add_loss(struct profile *profile, uint64_t time, uint64_t samples, const char *cause,
                     const char *remedy);

static inline bool event_is_clock(const struct perf_event_attr *attributes)
{
    return attributes->type == PERF_TYPE_SOFTWARE &&
           (attributes->config == PERF_COUNT_SW_CPU_CLOCK ||
            attributes->config == PERF_COUNT_SW_TASK_CLOCK);
}
