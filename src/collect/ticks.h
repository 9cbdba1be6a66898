// Turns the target's readings of wire/ticks.h into times on CLOCK_MONOTONIC.
#pragma once

#include "wire/ticks.h"

struct tick_anchor {
    uint64_t ticks, time;
};

struct ticks {
    bool uses_tsc;
    struct tick_anchor now, base, next_base; // the rate is measured from `base` to `now`
    int64_t rate;                            // ns in a tick, times 2^32
};

// It uses the CPU's counter only if the kernel trusts that for its own clock.
void ticks_init(struct ticks *ticks);
// Compares the two clocks anew. Call it before each batch: readings near `now` convert best.
void ticks_update(struct ticks *ticks);

// The time of a reading that was taken so many ticks before `now`.
static inline uint64_t ticks_time_ago(const struct ticks *ticks, int64_t age)
{
    return ticks->now.time - (uint64_t)((__int128)age * ticks->rate >> 32);
}

static inline uint64_t ticks_time(const struct ticks *ticks, uint64_t reading)
{
    return ticks_time_ago(ticks, (int64_t)(ticks->now.ticks - reading));
}
