// What a changing set of processes uses, in all.
//
// A process that is waited for leaves its I/O and faults to its parent, so those that come and go
// between two readings still count. The kernel passes on no time in run queues.
#pragma once

#include <sys/resource.h>

#include "base/id_map.h"
#include "collect/system/process.h"

enum ledger_count {
    LEDGER_READ,
    LEDGER_WRITTEN,
    LEDGER_MAJOR_FAULTS,
    LEDGER_COUNTS
};

// NaN is unknown.
struct ledger_usage {
    double resident;              // now
    double counts[LEDGER_COUNTS]; // since the last reading, like the next
    double waiting;               // ns in run queues
};

struct ledger {
    // Set it first. What a task that started before this uptime had used when it was first read
    // does not count.
    uint64_t since;
    int own_child; // set it first too: the process that sonde itself waits for, or 0
    const struct rusage *own_child_usage; // set it when sonde has done so
    struct id_map processes, threads;
    VECTOR(struct member *) by_age;
    double owed[LEDGER_COUNTS];
};

void ledger_deinit(struct ledger *ledger);
// Does nothing for a thread that it has. Those that end are dropped as they are read.
void ledger_add(struct ledger *ledger, int pid, int tid);
struct ledger_usage ledger_read(struct ledger *ledger, struct kernel_files *files);

static inline bool ledger_has(const struct ledger *ledger, int pid)
{
    return id_map_get(&ledger->processes, pid);
}
