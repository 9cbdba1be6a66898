// How the memory that a preloaded runtime shares with the recorder begins. It is one System V
// segment for all processes, named by a variable whose value is "SEGMENT:KEY" in decimal.
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "base/compiler.h"

struct shared_segment {
    uint64_t key; // tells the segment from a later one of the same ID
    uint64_t pid_namespace;
    atomic_bool is_closed;
    // The recorder holds it throughout. It is robust, so the kernel marks it if the recorder dies.
    pthread_mutex_t recorder;
    // More of the first means that some programs did not load the runtime.
    atomic_int programs_started, programs_attached;
};
