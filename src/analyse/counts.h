// The totals of counted events, and the arithmetic that makes them from the kernel's readings.
#pragma once

#include "base/vector.h"

// What a counter gives: it was meant to count for `enabled` ns, and did for `running`.
struct reading {
    uint64_t value, enabled, running;
};

// The readings of one event over one stretch of time, from all its threads, CPUs and PMUs.
struct tally {
    double estimate;
    uint64_t enabled, running;
    uint64_t unseen; // the enabled time of counters that never ran
};

void tally_add(struct tally *tally, struct reading reading, double scale);

struct mean {
    size_t count;
    double value, squares;
};

void mean_add(struct mean *mean, double value);
// The standard error of the mean; NaN with fewer than two values.
double mean_error(const struct mean *mean);

enum count_status {
    COUNT_EXACT,
    COUNT_SCALED,      // it shared a counter, and is estimated from part of the time
    COUNT_NOT_COUNTED, // it never got a counter
    COUNT_NOT_SUPPORTED,
    COUNT_NOT_PERMITTED,
};

// What an event stands for in the top-down analysis. Most are numbers of pipeline slots.
enum count_role {
    ROLE_NONE,
    ROLE_SLOTS,
    ROLE_RETIRING,
    ROLE_BAD_SPECULATION,
    ROLE_FRONTEND,
    ROLE_BACKEND,
    ROLE_SMT,
    ROLE_ISSUED,
    ROLE_RECOVERY,
    ROLE_DROPPED, // counted as frontend bound, but caused by speculation
    ROLE_CLEARS,  // counted as bad speculation, but caused by the backend
    ROLE_HEAVY,
    ROLE_MISPREDICTED,
    ROLE_FETCH_LATENCY,
    ROLE_MEMORY,
    ROLE_STALLS,      // cycles in which the oldest operation was unfinished
    ROLE_LOAD_STALLS, // those in which it was a load
};

struct count {
    const char *name, *unit;
    const char *generic_name; // the kernel's name for it, or NULL
    enum count_role role;
    const char *core_type; // NULL unless it covers only one of several
    int cpu;               // -1 unless it covers only one
    unsigned exclusions;   // a bit for each level left out; only equals can be compared
    size_t group;          // counts of one group cover the same moments
    bool is_machine_wide;  // it counts all that happens, whatever the target is

    enum count_status obstacle; // why it has no counter, if it has none
    struct mean total;          // over the runs in which it was counted
    uint64_t enabled, running;  // summed over all runs
};

struct counts {
    VECTOR_FIELDS(struct count);
    struct mean elapsed, user, system; // in ns; the last two are known only for a command
};

void count_add_run(struct count *count, const struct tally *tally);
enum count_status count_status(const struct count *count);
// NaN if there is none.
double count_value(const struct count *count);
// Forgets the runs so far, for the next interval.
void counts_restart(struct counts *counts);

// The figure that stands beside a count, such as instructions per cycle.
struct count_rate {
    double value; // NaN if there is none
    const char *unit;
    int decimals;
};

// One for each count. The caller frees them.
struct count_rate *count_rates(const struct counts *counts);
