// Who woke whom, and how long those had waited.
#pragma once

#include "analyse/selection.h"

// A thread, and the innermost function of its stack that is the program's own, or else the
// innermost that says more than "sleep" or "wake": for an interrupt, the timer's or the driver's.
struct wakeup_end {
    track_id thread; // 0 for an interrupt, or for a task that was not recorded
    function_id function;
    uint32_t is_interrupt;
};

// What to call an end that has no thread.
static inline const char *wakeup_outsider(struct wakeup_end end)
{
    return end.is_interrupt ? "[interrupt]" : "[another task]";
}

struct wakeup {
    struct wakeup_ends {
        struct wakeup_end waker, woken;
    } ends;
    int64_t count, waited; // in ns
};

struct wakeups {
    VECTOR_FIELDS(struct wakeup); // the longest wait first
};

MUST_USE struct error *wakeups_sum(struct wakeups *wakeups, struct profile *profile,
                                   const struct selection *selection);
