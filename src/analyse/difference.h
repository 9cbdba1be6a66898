// What changed between two profiles, with real change told apart from noise.
#pragma once

#include "analyse/tally.h"

enum verdict {
    VERDICT_NOISE, // any change is within noise
    VERDICT_GREW,
    VERDICT_SHRANK,
    VERDICT_APPEARED,
    VERDICT_VANISHED,
};

// In the metric's unit, with its decimals applied.
struct change {
    double before, after;
    // Standard deviations of the change, as measured within runs and between repeated ones.
    double wobble, spread;
    double noise; // how large a change in this direction could be chance
    bool is_real;
};

struct function_change {
    const char *name, *module;
    function_id before, after; // one of those that it stands for in each profile, or 0
    struct change self, total;
    enum verdict verdict;
    bool is_kernel;        // or the root of cut stacks, which interrupts make as well
    bool total_tells_more; // than its own cost does
    double importance;
};

// The separate runs that a profile was merged from.
struct runs {
    VECTOR_FIELDS(const struct study *);
};

struct difference_options {
    struct runs runs_before, runs_after; // empty for a profile of one run
    bool has_drift, has_tolerance;
    double drift; // the share by which the machine may run the same work faster or slower
    // The share of growth that the user accepts. No more drift than that is assumed unseen.
    double tolerance;
    bool normalises; // scale the earlier profile to the later one's total, and so compare shares
};

struct difference {
    const struct study *before, *after;
    size_t runs_before, runs_after;
    double speed_spread; // between repeated runs: the standard deviation of the ratio of speeds
    bool by_shares;
    bool was_busy;   // the machine, so that more was put down to noise
    bool has_phases; // in a run that has times, so that analyse/wobble.h could not judge it
    double scale;    // by which every `before` was multiplied
    double drift;    // that was allowed for: 0 for a metric that does not depend on speed
    double common;   // as in `struct noise`, if it is beyond doubt; else 0
    bool is_exact;   // the metric is counted, not sampled or timed, so every change is real
    struct change total;
    VECTOR(struct function_change) functions; // real changes first, and then by importance
    size_t real_count;
    struct string_table names;
};

// Fills a zeroed one. The studies must outlive it, and their metrics have one unit.
void difference_init(struct difference *difference, const struct study *before,
                     const struct study *after, struct difference_options options);
void difference_deinit(struct difference *difference);

// Leaves only the functions that pattern_choose() picks in the two profiles. None is an error.
MUST_USE struct error *difference_keep(struct difference *difference, const char *pattern);

static inline double change_size(struct change change)
{
    return __builtin_fabs(change.before) + __builtin_fabs(change.after);
}

// "same", "grew", "shrank", "appeared" or "vanished".
const char *verdict_name(enum verdict verdict);
enum verdict change_verdict(struct change change);
