// Opens events for counting, and settles for less where the kernel demands it. The first place
// where an event is tried decides its form, so that all its counters count the same thing.
#pragma once

#include "collect/counters/events.h"
#include "collect/perf_open.h"

struct event_outcome {
    bool is_settled;
    bool is_user_only;          // though more was asked for
    enum count_status obstacle; // COUNT_EXACT if there is none
};

struct refusal {
    int failure; // 0 for none
    const struct event *event;
    struct perf_place place;
};

struct opening {
    struct event_list *events;
    bool waits_for_exec;            // events on tasks start by themselves at the next exec
    struct event_outcome *outcomes; // for each event
    int *fds;                       // for each event, at the place that was last tried; not owned
    struct refusal first_refusal;
};

void opening_init(struct opening *opening, struct event_list *events, bool waits_for_exec);
void opening_deinit(struct opening *opening);

// Sets the event's descriptor in `fds`, which is -1 if it has an obstacle or the task has ended.
// A read of it gives a `struct reading`. At each place, open the events in their order.
MUST_USE struct error *opening_open(struct opening *opening, size_t index, struct perf_place place);
// An event that counts nothing, but runs whenever a task is on one CPU. -1 sets errno.
int opening_open_timer(const struct opening *opening, struct perf_place place);
// NULL if nothing was refused.
struct error *opening_explain_refusal(const struct opening *opening);

// Tries it on this process. Being refused says nothing, and gives false.
bool event_is_unsupported(const struct event *event);
