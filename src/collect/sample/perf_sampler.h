// Sampling through perf events: the kernel copies registers and stack, and sonde unwinds the copy
// where it lies in the kernel's buffer.
#pragma once

#include "collect/sample/sampler.h"

extern const struct sampler_methods perf_sampler_methods;
