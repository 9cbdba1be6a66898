// For sources without stacks: what the calls from one place to another cost, callees included.
#pragma once

#include "analyse/weights.h"

struct arc {
    track_id track;
    stack_id caller, callee; // one frame each
};

struct arcs {
    TABLE(struct arc) rows;
    VECTOR(struct weight_column) columns; // by metric, with the promises of analyse/weights.h
};

// Fills zeroed arcs. Filters on stacks are an error, since arcs cannot tell what they would keep.
MUST_USE struct error *arcs_sum(struct arcs *arcs, struct profile *profile,
                                const struct selection *selection);
void arcs_deinit(struct arcs *arcs);
