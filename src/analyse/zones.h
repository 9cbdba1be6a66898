// Spans, summed by their names. Frames are not among them: see analyse/frames.h.
#pragma once

#include "analyse/selection.h"

struct zone {
    string_id name;
    track_id track;   // only from zones_sum_by_track()
    string_id source; // of the first, if that is known
    int64_t count, unfinished;
    int64_t total, self; // in ns; a zone inside one of its own name adds to no total
    int64_t median, p99, longest;
    uint64_t longest_time; // when that one began
};

struct zones {
    VECTOR_FIELDS(struct zone); // the largest total first
};

MUST_USE struct error *zones_sum(struct zones *zones, struct profile *profile,
                                 const struct selection *selection);
MUST_USE struct error *zones_sum_by_track(struct zones *zones, struct profile *profile,
                                          const struct selection *selection);
