// Runs a command under the translator, and puts what its tools count into the profile.
#pragma once

#include "collect/sample/sampler.h"
#include "wire/translate.h"

#define DEFAULT_TRANSLATED_PATHS 1000000

struct translation_settings {
    uint64_t path_limit;  // in all threads together
    const char *function; // count only within those that match this pattern; may be NULL
    bool starts_uncollected, starts_stopped;
    struct bytes tools[TOOL_ID_COUNT]; // the settings of each that runs; TOOL_COUNT always does
    // If set, it stores the properties of the tools' settings.
    void (*describe)(const struct translation_settings *settings, struct profile *profile);
};

// The settings are a `struct translation_settings`, and the subject must be a command.
extern const struct sampler_methods translation_methods;

// After the recording: what kept the translator from running a process to its end, if anything.
MUST_USE struct error *translation_outcome(const struct profile *profile);
