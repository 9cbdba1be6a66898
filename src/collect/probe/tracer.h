// Runs a plan from BEGIN to END.
#pragma once

#include "collect/probe/consumer/consumer.h"
#include "collect/watch.h"

struct tracer_outcome {
    bool has_exited; // by the script's exit()
    int exit_status;
};

// A command of the watch is held, and is released once the probes are on. If the script exits
// first, the command runs on. `announcement` is said, line by line, when the probes are in place.
MUST_USE struct error *tracer_run(const struct plan *plan, struct watch *watch,
                                  struct output *output, struct consumer_options options,
                                  const char *announcement, struct tracer_outcome *outcome);
