// The clock that code inside the target stamps its events with. collect/ticks.h chooses it, and
// turns its readings into the recording's time.
#pragma once

#include "base/clock.h"
#include "base/compiler.h"

static inline uint64_t ticks_read(bool uses_tsc)
{
    return LIKELY(uses_tsc) ? __builtin_ia32_rdtsc() : clock_now();
}
