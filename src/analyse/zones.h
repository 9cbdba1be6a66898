// Spans, summed by their names.
#pragma once

#include "analyse/selection.h"

struct zone {
    string_id name;
    int64_t count;
    int64_t total, self, longest; // in ns; a zone inside one of its own name adds to no total
};

struct zones {
    VECTOR_FIELDS(struct zone); // the largest total first
};

MUST_USE struct error *zones_sum(struct zones *zones, struct profile *profile,
                                 const struct selection *selection);
