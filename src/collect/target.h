// A program that a collector starts. It is held just before its exec, so that the collector can
// attach first, and it finds its streams, signals and limits as sonde was given them.
#pragma once

#include <signal.h>
#include <sys/resource.h>

#include "base/error.h"

#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

struct target {
    char **command;
    char *path;           // of the program, as found in PATH
    const char *launcher; // if set, it is run in the program's place, with the same arguments
    pid_t pid;
    int channel; // to the held child
    bool is_held, has_run, is_running;
    int exit_status;     // as a shell gives it: 128 + the signal, or one of the two above
    int signal;          // the one that ended it, or 0
    struct rusage usage; // of it and the children that it waited for
};

// Finds the program, so that a wrong name fails before anything else is touched.
MUST_USE struct error *target_init(struct target *target, char **command);
// A target that is still held ends without having run. One that runs goes on.
void target_deinit(struct target *target);

// Starts the held child; again after it has ended, to repeat a run. `environment` may be NULL.
MUST_USE struct error *target_hold(struct target *target, char *const *environment);
// Returns when the exec has succeeded or failed.
MUST_USE struct error *target_release(struct target *target);
// True once it has ended. It does not wait.
bool target_reap(struct target *target);

// Blocks these signals and raises the limit on descriptors, for sonde but not for its targets.
void target_prepare_collector(const sigset_t *blocked);
