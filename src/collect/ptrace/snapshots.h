// Takes the stacks of threads that have been seen to run.
#pragma once

#include "collect/polling/roster.h"
#include "collect/ptrace/halt.h"

// Of /proc/PID/stat: where the first stack began, which an exec changes.
#define FIRST_STACK_FIELD 28

// The roster's members, under ptrace.
struct traced {
    struct member member;
    bool is_counted, is_listed;
    int64_t owed; // CPU time up to the last look that no sample stands for yet
    uint64_t first_stack;
    uint64_t turns; // on a CPU, when the halt was requested
    int64_t sleeps; // as last counted
    int64_t reads;  // that it had made when a halt restarted one, or 0
};

struct snapshots {
    struct roster *roster;
    VECTOR(struct halt) halts; // those that are pending
};

void snapshots_deinit(struct snapshots *snapshots);

// Takes one if the thread is running: now or, if it must first get a CPU, in a later collection.
void snapshots_request(struct snapshots *snapshots, struct traced *traced);
// Takes those of the threads that have halted, and lets them go on.
void snapshots_collect(struct snapshots *snapshots);
