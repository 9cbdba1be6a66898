// Who woke whom, and how long those had waited.
#pragma once

#include "analyse/selection.h"

// A thread, and the innermost function of its stack that is neither the kernel's nor the C or C++
// library's, or else the innermost outside the kernel, or else the innermost.
struct wakeup_end {
    track_id thread;
    function_id function;
};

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
