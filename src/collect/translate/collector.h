// Runs a command under the translator, and puts what its tools count into the profile.
#pragma once

#include "collect/cache/geometry.h"
#include "collect/sample/sampler.h"
#include "wire/translate.h"

#define DEFAULT_TRANSLATED_PATHS 1000000

struct translation_settings {
    uint64_t path_limit;  // in all threads together
    const char *function; // count only within those that match this pattern; may be NULL
    bool starts_uncollected, starts_stopped;
    const struct cache_geometry *caches; // to simulate, or NULL
};

// The settings are a `struct translation_settings`, and the subject must be a command.
extern const struct sampler_methods translation_methods;

// After the recording: what kept the translator from running a process to its end, if anything.
MUST_USE struct error *translation_outcome(const struct profile *profile);
