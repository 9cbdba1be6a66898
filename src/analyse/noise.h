// How much a cost can differ between two runs of the same program.
//
// Sampling: a cost of n samples is uncertain by about the root of n. Drift: the machine runs all of
// the program faster or slower. Scatter: it does not slow every function alike. Wobble: some
// functions are far more at its mercy than the rest (analyse/wobble.h).
//
// Most functions did not change, so they show the drift and the scatter. But two runs cannot tell
// drift from a change to the whole program, so drift has a stated bound.
#pragma once

#include "analyse/difference.h"

struct noise {
    double sample; // what one independent sample weighs; 0 if the metric is not sampled
    // How much the typical function's cost grew, as a share of its lesser cost, and the standard
    // error of that.
    double common, common_error;
    double drift;   // the most of that to put down to the machine; 0 if speed does not matter
    double scatter; // the standard deviation of a function's speed against the others'
    double layout;  // a standard deviation of any cost, as code and data lie elsewhere in each run
    double degrees; // of freedom of the spread between repeated runs; 0 if there are none
    // What the kernel's functions may change by besides, through interrupts and page faults.
    double kernel_slack;
    // Samples came at a steady pace, so chance moved them between functions but hardly changed
    // their number.
    bool is_paced;
    bool is_busy; // a single run had to wait for CPUs
    double threads;
    double whole_size;
};

// Of a difference that has its costs, but no verdicts yet.
struct noise noise_estimate(const struct difference *difference, struct difference_options options);

// The largest change in the direction of this one that has at least that `chance` of being noise.
double noise_margin(const struct noise *noise, struct change part, double chance);
double noise_margin_of_whole(const struct noise *noise, struct change whole, double chance);

// How many standard deviations of the spread between runs are exceeded with that chance.
double noise_spread_deviations(const struct noise *noise, double chance);

// The part of the change that the drift explains.
double noise_by_drift(const struct noise *noise, struct change part);
