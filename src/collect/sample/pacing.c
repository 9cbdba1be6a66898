#include "collect/sample/pacing.h"

#include <sys/ioctl.h>

#include "base/clock.h"

#define WINDOW (48 * MILLISECOND)
#define TIME_FOR_A_STACK MILLISECOND

void pacing_deinit(struct pacing *pacing)
{
    vector_deinit(&pacing->switches);
}

static void set_period(const struct channels *channels, uint64_t period)
{
    FOR_EACH (channel, channels) {
        if (!channel->is_paced)
            continue;
        FOR_EACH (fd, &channel->fds)
            ioctl(*fd, PERF_EVENT_IOC_PERIOD, &period);
    }
}

void pacing_adjust(struct pacing *pacing, const struct channels *channels, uint64_t now)
{
    uint64_t elapsed = now - pacing->window_start, busiest = 0;
    FOR_EACH (count, &pacing->switches)
        busiest = MAX(busiest, *count);
    // An odd period takes both sides of a ping-pong in turn.
    uint64_t skipped = busiest / (MAX(elapsed, WINDOW) / TIME_FOR_A_STACK) & ~UINT64_C(1);
    if (elapsed < WINDOW && skipped <= 2 * pacing->skipped)
        return;
    if (skipped != pacing->skipped)
        set_period(channels, skipped + 1);
    pacing->skipped = skipped;
    if (elapsed >= WINDOW) {
        pacing->window_start = now;
        pacing->switches.count = 0;
    }
}
