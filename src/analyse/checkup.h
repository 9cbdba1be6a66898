// What `sonde doctor` found out about this machine and this user.
#pragma once

#include "base/vector.h"

struct ability {
    const char *id, *title;
    const char *cost; // of its lack
    bool works;
    char *detail; // what was seen if it works, else the cause
    char *remedy; // or NULL
};

enum sampling_way {
    SAMPLING_IMPOSSIBLE,
    SAMPLING_BY_PTRACE,
    SAMPLING_BY_TIMERS,
    SAMPLING_BY_PERF_EVENTS,
};

struct checkup {
    VECTOR_FIELDS(struct ability);
    enum sampling_way way; // the one that `sonde record` takes for a command
};

static inline void checkup_deinit(struct checkup *checkup)
{
    FOR_EACH (ability, checkup) {
        free(ability->detail);
        free(ability->remedy);
    }
    vector_deinit(checkup);
}
