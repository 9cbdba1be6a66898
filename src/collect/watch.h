// What a collector waits for: the end of its work, a signal, a descriptor or a time.
//
// The work ends when the target does, or when the tasks of the scope do. Ctrl-C and its kin end
// it at once if there is no target. Otherwise they reach the target, which may tidy up; a second
// one sends it SIGTERM, and a third SIGKILL.
#pragma once

#include "collect/scope.h"
#include "collect/target.h"

#define WATCH_FOREVER UINT64_MAX

struct watch {
    const struct scope *scope;
    struct target *target; // NULL if there is no command
    int signals;           // a signalfd
    unsigned interruptions;
    uint64_t next_scope_check;
};

enum watch_event {
    WATCH_ENDED,
    WATCH_DEADLINE,
    WATCH_READABLE,
    WATCH_PAUSE,  // SIGUSR1
    WATCH_RESUME, // SIGUSR2
};

// Call it before target_hold().
MUST_USE struct error *watch_init(struct watch *watch, const struct scope *scope,
                                  struct target *target);
void watch_deinit(struct watch *watch);

// `deadline` is on clock_now(); `fd` may be -1.
enum watch_event watch_wait(struct watch *watch, uint64_t deadline, int fd);

// Waits for the target alone.
void watch_await_target(struct watch *watch);
// For a command that only set the length of the work, which is over: ends it and waits.
void watch_end_target(struct watch *watch);
