// Turns perf's event syntax into what perf_event_open takes.
//
//     CLEANUP(event_list_deinit) struct event_list events = {0};
//     TRY(event_list_parse(&events, "{cycles,instructions}:u,sched:sched_switch"));
#pragma once

#include "analyse/counts.h"
#include "collect/counters/pmu.h"

// One thing to open. What the user wrote as one event is several of these where several PMUs
// count it: the core types of a hybrid CPU, or the memory controllers.
struct event {
    // Holds the type, the configuration, the modifiers and any period or frequency that was given.
    struct perf_event_attr attr;
    const char *name;      // as written, and the same for all parts
    const struct pmu *pmu; // NULL where the kernel chooses
    size_t origin;         // numbers the events as written; parts share theirs
    size_t leader;         // the index of its group's leader, or its own; a group is contiguous
    double scale;          // a count times this is in `unit`
    const char *unit;      // "" for a plain count
    enum count_role role;  // set by plan_topdown()
    bool names_levels;     // it has u, k or h, so it must not be stepped down to user-only
    bool most_precise;     // P: start with precise_ip at 3, and lower it until it opens
    bool weak_group;       // W: open the members alone if the group does not fit
};

struct events {
    VECTOR_FIELDS(struct event);
};

struct event_list {
    VECTOR_FIELDS(struct event);
    size_t origin_count;
    struct hardware hardware; // set `hardware.sysfs` before parsing to use another tree
};

// Adds the events of one `-e`. After an error the list is good only for its deinit.
MUST_USE struct error *event_list_parse(struct event_list *list, const char *text);
void event_list_deinit(struct event_list *list);

// Whether to open it on this CPU. Every event runs on CPU -1, which follows a task.
static inline bool event_runs_on(const struct event *event, int cpu)
{
    return cpu < 0 || !event->pmu || pmu_covers(event->pmu, cpu);
}

// It counts for a whole socket: open it with pid -1, on the CPUs that it runs on.
static inline bool event_is_uncore(const struct event *event)
{
    return event->pmu && event->pmu->is_uncore;
}
