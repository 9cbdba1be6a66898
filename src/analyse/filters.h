// Narrows a selection by the names and patterns that a user gives.
#pragma once

#include "analyse/selection.h"

// Laid out as the command line gives it, so that options can be stored in it directly.
struct filter_words {
    VECTOR_FIELDS(const char *);
};

// Each list keeps, or drops, what any of its words matches.
struct filters {
    // Names or numbers; a word may hold several, between commas.
    struct filter_words threads, processes;
    struct filter_words modules; // of the innermost frame: paths or base names, likewise
    // Patterns, as in analyse/pattern.h.
    struct filter_words focus;  // stacks to keep
    struct filter_words ignore; // stacks to drop
    struct filter_words hide;   // frames to take out; their cost goes to their callers
};

// A name or a `focus` pattern that matches nothing is an error. Hiding adds stacks to the profile.
MUST_USE struct error *filters_apply(const struct filters *filters, struct profile *profile,
                                     struct selection *selection);
