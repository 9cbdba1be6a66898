// How much each function's speed wavered within one run.
//
// A program that repeats its work gives each function the same share of every slice of the run.
// Where one function's share wavers and the others keep step, it waits for something that the
// machine shares out unevenly, such as a cache, and two runs will differ as the slices do.
#pragma once

#include "analyse/study.h"

struct wobble {
    // The one that was measured, but each sample weighs only the standard deviation, from slice to
    // slice and beyond sampling, that its innermost function gives it. It owns only its columns.
    struct study study;
};

// Fills a zeroed one. False if the run cannot tell: it has phases, few samples or no times.
bool wobble_measure(struct wobble *wobble, const struct study *study);
void wobble_deinit(struct wobble *wobble);
