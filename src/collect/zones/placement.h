// Keeps sonde's threads off the CPUs on which a program marks zones in quick succession.
//
// Storing a zone takes half as long as marking it. The kernel likes to wake a thread where it last
// ran, and may pack threads onto few CPUs, so sonde's work would come to lie within the zones.
#pragma once

#include <sched.h>

#include "collect/procfs.h"

struct placement {
    cpu_set_t allowed, chosen;
    int usual_priority, raised_priority;
    struct numbers lowered; // threads
    uint64_t next_count;
    bool is_crowded;
};

// Before sonde raises its priority.
void placement_init(struct placement *placement);
// Allows all CPUs again.
void placement_deinit(struct placement *placement);
// If no other CPU is allowed, or the machine is crowded, the kernel chooses among all.
void placement_avoid(struct placement *placement, const cpu_set_t *busy);
