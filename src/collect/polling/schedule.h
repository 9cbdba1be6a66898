// What the scheduler has counted for a thread. Anyone may read it, and it disturbs nothing.
#pragma once

#include <sys/types.h>

#include "base/compiler.h"

// The times are exact for a thread that is asleep. For one that runs, `running` lags by up to a
// tick; for one that waits for a CPU, `ready` lacks the present wait.
struct schedule {
    uint64_t running, ready;
    uint64_t turns; // on a CPU
};

// False if the thread is gone.
bool schedule_read(pid_t tid, struct schedule *schedule);
// False on a kernel without CONFIG_SCHED_INFO.
bool schedule_is_kept(void);

static inline bool schedule_equals(struct schedule a, struct schedule b)
{
    return a.running == b.running && a.turns == b.turns;
}
