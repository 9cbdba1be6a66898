// Finds functions by what a user types.
#pragma once

#include "profile/profile.h"

struct matches {
    VECTOR_FIELDS(function_id);
    bool are_exact; // pattern_choose() found them by name
};

void matches_deinit(struct matches *matches);

// Adds the functions in whose short name the extended regular expression is found, so that a
// parameter's type does not match. A pattern that is some function's name, such as `[truncated]`
// or `libc.so.6+0x27190`, is searched for as plain text.
MUST_USE struct error *pattern_find(const struct profile *profile, const char *pattern,
                                    struct matches *matches);

// The functions with exactly that full or short name if there are any, and else those that the
// pattern finds.
MUST_USE struct error *pattern_choose(const struct profile *profile, const char *pattern,
                                      struct matches *matches);
