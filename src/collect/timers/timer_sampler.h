// Samples a command with a CPU timer in each of its threads, which needs no permission at all.
// The timers are set by a preloaded library: see runtime/timers.
#pragma once

#include "collect/sample/sampler.h"

extern const struct sampler_methods timer_sampler_methods;
