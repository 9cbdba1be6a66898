// Runs a sampler over a subject from start to end, and keeps the file up to date meanwhile.
#pragma once

#include "collect/sample/sampler.h"
#include "collect/watch.h"
#include "profile/writer.h"

struct recorder_options {
    struct sampling_options sampling;
    uint64_t delay;    // before samples count
    uint64_t duration; // after the delay; 0 for no limit
    bool starts_paused;
    struct debug_search debug_search;
    // For a collector that is no CPU sampler, with what `sampling->settings` then gives it.
    const struct sampler_methods *methods;
    const void *settings;
};

// Fills the writer's profile and finishes the file. If it fails before anything has run, the file
// is abandoned. A command that outlasts the recording is left to run, and waited for.
MUST_USE struct error *recorder_run(const struct recorder_options *options, struct watch *watch,
                                    struct profile *profile, struct writer *writer);
