// Finds new processes. Listing /proc would be the dearest part of a refresh, but the kernel hands
// out PIDs in rising order, so it is mostly enough to try those since the last look.
#pragma once

#include "collect/processes/entry.h"
#include "collect/procfs.h"

struct newcomers {
    struct kernel_file loadavg;
    uint64_t forks;
    uint64_t last_pid, last_pid_before; // at the two latest looks
};

void newcomers_deinit(struct newcomers *newcomers);

// Adds the processes that are new since the last call, and maybe others. `forks` is the machine's
// count of them. A process that chose its own PID, as a restored one does, needs `lists_all`.
void newcomers_find(struct newcomers *newcomers, struct entry_source *source, uint64_t forks,
                    bool lists_all, struct numbers *pids);
