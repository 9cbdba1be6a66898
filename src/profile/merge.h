// Joins profiles into one.
//
// Equal code, stacks and metrics become one row, and tracks stay apart. Times move to the clock of
// the source that began first, as far as the sources' dates tell how their clocks differ.
#pragma once

#include "profile/profile.h"

struct merge_source {
    struct profile *profile;
    const char *name; // for messages
};

// Fills an empty profile, which afterwards needs nothing of the sources.
MUST_USE struct error *profile_merge(struct profile *merged, const struct merge_source *sources,
                                     size_t count);
