// How far repeated runs of one program differ, which shows noise better than any model of it.
#pragma once

#include "analyse/difference.h"

// A row for each function of a difference, and a column for each run of one of its sides.
struct run_costs {
    size_t runs;
    double *self, *total;
};

// With all costs 0.
struct run_costs run_costs_for(const struct difference *difference, size_t runs);
void run_costs_deinit(struct run_costs *costs);

// Adds to each change's `spread`, and to the difference's `speed_spread`. The costs are scaled as
// the difference's own.
void spread_add(struct difference *difference, const struct run_costs *costs);
