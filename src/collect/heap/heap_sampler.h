// Records the allocations of a command, through a preloaded library: see runtime/heap.
#pragma once

#include "collect/sample/sampler.h"

// For `recorder_options.settings`.
struct heap_options {
    uint64_t sample_interval; // in bytes; 0 for every allocation
    bool records_mappings;
};

extern const struct sampler_methods heap_sampler_methods;

// Of a finished recording. A program that could not be hooked must not pass for one that allocates
// nothing, so it is an error if there were only such.
MUST_USE struct error *heap_sampler_outcome(const struct profile *profile);
