// The perf_event_open system call, and what its refusals mean.
#pragma once

#include <linux/perf_event.h>

#include "collect/scope.h"

// Where an event is opened: on a task (with `cpu` -1 for all CPUs), or on a CPU with `tid` -1.
struct perf_place {
    pid_t tid;
    int cpu;
    const struct scope *scope; // for its cgroup; it may be NULL
};

// A descriptor that closes on exec, or -1 with errno set. `group_fd` is -1 for a leader.
int perf_open(struct perf_event_attr *attributes, struct perf_place place, int group_fd);

// Opens an event that will stay disabled: on the CPU where that is allowed, else on sonde itself.
int perf_open_idle(struct perf_event_attr *attributes, int cpu);

// True for an errno that means "not allowed".
bool perf_is_refusal(int failure);
// True if this process may open no event at all, not even on itself.
bool perf_is_denied(void);

// Turns the errno of a failed perf_open() into the real cause and the smallest remedy.
struct error *perf_explain(int failure, const char *event_name,
                           const struct perf_event_attr *attributes, struct perf_place place);
// The same, without naming the event.
struct error *perf_explain_cause(int failure, const struct perf_event_attr *attributes,
                                 struct perf_place place);

// The kernel's setting perf_event_paranoid.
int perf_paranoia(void);
// Why perf_is_denied(), and what would change that. The caller frees both.
void perf_explain_denial(char **cause, char **remedy);
// The remedy for something that needs perf_event_paranoid at this level. The caller frees it.
char *perf_remedy(int paranoia);
