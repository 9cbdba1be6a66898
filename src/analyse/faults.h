// The target's errors, those of one kind and place counted together.
#pragma once

#include "analyse/selection.h"

struct fault {
    struct {
        string_id kind;
        stack_id stack;
    } key;
    attribute_id attributes; // of the first
    size_t count;
    struct weight weight; // the sum, in the first's first metric
};

struct faults {
    VECTOR_FIELDS(struct fault); // the most frequent first
};

MUST_USE struct error *faults_sum(struct faults *faults, struct profile *profile,
                                  const struct selection *selection);
