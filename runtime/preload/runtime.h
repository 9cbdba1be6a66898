// What each preloaded runtime tells the code in this folder, which they all link.
#pragma once

#include "base/compiler.h"

struct runtime {
    const char *variable; // that names the segment
    bool goes_first;      // in LD_PRELOAD, to stand in for the other libraries' functions too
    // Its system calls, besides those of this folder, ending with -1: see sandbox.h.
    const int *system_calls;
    // The last moment at which the runtime may make them.
    void (*before_sandbox)(void);
    // The calling thread has renamed itself, perhaps for sonde/control.h. It may be NULL.
    void (*after_rename)(const char *name);
};

extern const struct runtime runtime;
