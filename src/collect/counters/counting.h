// Counts events over the life of a command, or until a watch ends.
#pragma once

#include "collect/counters/totals.h"
#include "collect/watch.h"

struct counting_options {
    uint64_t runs;
    uint64_t interval; // 0 for one total
    uint64_t duration; // 0 for no limit
    bool splits_cpus, splits_pmus;

    // Gets each interval, or the total; `time` is since the start. An error ends the counting.
    struct error *(*report)(void *context, const struct counts *counts, uint64_t time);
    void *context;
};

// What it had to settle for, it says on standard error.
MUST_USE struct error *count_events(struct event_list *events, struct watch *watch,
                                    const struct counting_options *options);
