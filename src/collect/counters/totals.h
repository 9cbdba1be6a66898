// Sums counters into the rows that `sonde stat` prints. Where an event is not permitted but the
// kernel's accounts of a command hold the same figure, they fill its row.
#pragma once

#include <sys/resource.h>

#include "collect/counters/counters.h"

struct totals_options {
    const struct numbers *separate_cpus; // each gets its own rows; NULL to sum them
    bool splits_pmus;                    // core types, and the units of an uncore
    bool has_usage;                      // totals_add() will be given it
};

struct totals {
    struct counts counts;
    struct totals_options options;
    VECTOR(struct row_source) sources; // for each count
    size_t *first_rows;                // for each event
    bool has_lost_command;             // most of its CPU time passed without counters
};

// Call it once the events have been tried.
void totals_init(struct totals *totals, struct opening *opening, struct totals_options options);
void totals_deinit(struct totals *totals);

// Adds the counters' changes as one run, or one interval.
void totals_add(struct totals *totals, const struct counters *counters,
                const struct event_list *events, uint64_t elapsed, const struct rusage *usage);

// Whether any row comes from getrusage in place of a counter.
bool totals_use_accounts(const struct totals *totals);
