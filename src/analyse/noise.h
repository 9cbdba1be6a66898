// How much a cost can differ between two runs of the same program.
//
// Three things move it. Sampling: a cost of n samples is uncertain by about the root of n. Drift:
// the machine runs all of the program faster or slower. Scatter: it does not slow every function
// alike. Two runs cannot tell drift from a change to the whole program, so drift has a stated
// bound. For a part of the program, the rest serves as a yardstick that can narrow this bound.
#pragma once

#include "analyse/difference.h"

// A cost in the two runs.
struct pair {
    double before, after;
};

struct noise {
    double sample;  // what one independent sample weighs; 0 if the metric is not sampled
    double drift;   // a share; 0 if the metric does not depend on speed
    double scatter; // the standard deviation of a function's speed against the others'
    // What the kernel's functions may change by besides, through interrupts and page faults.
    double kernel_slack;
    // Samples came at a steady pace, so chance moved them between functions but hardly changed
    // their number.
    bool is_paced;
    double threads;
    struct pair whole;
};

// Of a difference that has its costs, but no verdicts yet.
struct noise noise_estimate(const struct difference *difference, struct difference_options options);

static inline double pair_size(struct pair pair)
{
    return __builtin_fabs(pair.before) + __builtin_fabs(pair.after);
}

// The largest change in the direction of `part` that has at least that `chance` of being noise.
// `rest` is some other part of the program that is thought not to have changed; it may be empty.
double noise_margin(const struct noise *noise, struct pair part, struct pair rest, double chance);

// The size of the change, less what the drift that `rest` shows can explain.
double noise_net_change(const struct noise *noise, struct pair part, struct pair rest);
