// Samples from outside, by halting each running thread for a moment. It serves running processes
// where perf events are denied, and programs that cannot load the timers' library.
#pragma once

#include "collect/sample/sampler.h"

extern const struct sampler_methods ptrace_sampler_methods;
