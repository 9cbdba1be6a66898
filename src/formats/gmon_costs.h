// Estimates what calls cost from their numbers alone, as gprof does: each call of a function gets
// an equal share of that function's time and its callees'. Functions that call one another in a
// cycle count as one, and the calls among them get no time.
#pragma once

#include "profile/profile.h"

struct gmon_arc {
    stack_id caller, callee; // one frame each
    uint32_t calls;
};

// Set the profile of a zeroed one.
struct gmon_costs {
    struct profile *profile;
    VECTOR(double) own_times; // by function
    VECTOR(struct gmon_arc) arcs;
};

void gmon_costs_deinit(struct gmon_costs *costs);
void gmon_costs_add_samples(struct gmon_costs *costs, stack_id stack, uint64_t samples,
                            uint64_t time);
void gmon_costs_add_calls(struct gmon_costs *costs, stack_id caller, stack_id callee,
                          uint32_t calls);
// Adds the arcs to the profile.
void gmon_costs_finish(struct gmon_costs *costs);
