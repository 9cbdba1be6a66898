// Counts the calls of instrumented code, beside whichever sampler this machine permits.
#pragma once

#include "collect/sample/sampler.h"

#define DEFAULT_PATH_LIMIT 4000000

struct call_settings {
    uint64_t path_limit; // in all threads together
    bool traces;
};

// The settings are a `struct call_settings`, and the subject must be a command. The profile gets
// the metric `calls` only if some were counted.
extern const struct sampler_methods call_collector_methods;
