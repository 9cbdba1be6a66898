// Keeps a machine up to date with what processes map, start and run. The events come through perf's
// rings and the stacks through BPF's, so the events wait here until their time has come.
#pragma once

#include "collect/sample/rings.h"
#include "machine/machine.h"

struct task_events {
    struct machine *machine;
    bool of_everything; // else of the processes that the machine knows
    struct rings rings;
    struct numbers fds;
    struct perf_event_attr attributes;
    struct buffer waiting;
    size_t applied; // of those bytes
};

// Call task_events_deinit() even if it fails.
MUST_USE struct error *task_events_init(struct task_events *events, struct machine *machine,
                                        bool of_everything);
void task_events_deinit(struct task_events *events);

void task_events_gather(struct task_events *events);
// Under the profile's lock.
void task_events_apply(struct task_events *events, uint64_t until);
