// A thread that starts while sonde attaches may inherit an event and then get one of its own.
// For each thread, CPU and channel, this keeps the records of just one of them.
#pragma once

#include "base/id_map.h"
#include "perf/record.h"

struct overlaps {
    struct id_map threads;
};

void overlaps_deinit(struct overlaps *overlaps);
bool overlaps_is_repeat(struct overlaps *overlaps, const struct record *record, int cpu,
                        size_t channel);
void overlaps_forget(struct overlaps *overlaps, pid_t tid);
