#include "collect/ticks.h"

#include "base/file.h"

#define CLOCKSOURCE "/sys/devices/system/clocksource/clocksource0/current_clocksource"
#define ATTEMPTS 3
// The rate follows the kernel's own corrections by looking back only this far, or twice that.
#define RATE_PERIOD SECOND

// An interrupt may come between the readings, so the tightest attempt counts.
static struct tick_anchor compare_clocks(void)
{
    struct tick_anchor best = {0};
    uint64_t least = UINT64_MAX;
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        uint64_t before = ticks_read(true), time = clock_now(), gap = ticks_read(true) - before;
        if (gap <= least) {
            least = gap;
            best = (struct tick_anchor){before + gap / 2, time};
        }
    }
    return best;
}

void ticks_init(struct ticks *ticks)
{
    AUTO_FREE char *source = file_read_text(CLOCKSOURCE);
    *ticks = (struct ticks){source && strcmp(source, "tsc") == 0, .rate = INT64_C(1) << 32};
    if (ticks->uses_tsc)
        ticks->now = ticks->base = ticks->next_base = compare_clocks();
}

void ticks_update(struct ticks *ticks)
{
    if (!ticks->uses_tsc) {
        ticks->now.ticks = ticks->now.time = clock_now();
        return;
    }
    struct tick_anchor now = ticks->now = compare_clocks();
    if (now.time - ticks->next_base.time >= RATE_PERIOD) {
        ticks->base = ticks->next_base;
        ticks->next_base = now;
    }
    if (now.ticks > ticks->base.ticks)
        ticks->rate = (int64_t)(((__int128)(now.time - ticks->base.time) << 32) /
                                (now.ticks - ticks->base.ticks));
}
