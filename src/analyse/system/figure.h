// One number that the kernel or a driver gives. What cannot be read is unknown, never zero:
// FIGURE_UNKNOWN as it is read, and NaN in whatever is worked out from it.
#pragma once

#include <math.h>

#include "base/clock.h"
#include "base/compiler.h"

#define FIGURE_UNKNOWN UINT64_MAX

static inline double figure_real(uint64_t figure)
{
    return figure == FIGURE_UNKNOWN ? NAN : (double)figure;
}

static inline uint64_t figure_times(uint64_t figure, uint64_t factor)
{
    uint64_t product;
    return __builtin_mul_overflow(figure, factor, &product) ? FIGURE_UNKNOWN : product;
}

// How far a counter has risen. One that fell has started again, at a time that nobody knows.
static inline double figure_rise(uint64_t before, uint64_t after)
{
    return after == FIGURE_UNKNOWN || after < before ? NAN : (double)(after - before);
}

// The rise in a second.
static inline double figure_rate(uint64_t before, uint64_t after, double seconds)
{
    return seconds > 0 ? figure_rise(before, after) / seconds : NAN;
}
