// Finds the threads and children that the followed tasks start, by looking at /proc.
#pragma once

#include "collect/polling/roster.h"

struct family {
    struct roster *roster;
    struct numbers elders; // children from before the recording, which are no part of it
    uint64_t first_cpu_time, last_cpu_time;
};

// Adds the tasks of the scope, or the target, to the roster.
void family_init(struct family *family, struct roster *roster);
void family_deinit(struct family *family);

// Adds what these threads may have started.
void family_search(struct family *family, const struct numbers *tids);
// What the processes of the scope have used so far, with the children that they waited for.
uint64_t family_cpu_time(struct family *family);
