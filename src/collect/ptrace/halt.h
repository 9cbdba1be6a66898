// Holds a running thread still for a moment.
//
// sonde traces a thread only for that moment. In between, its signals and job control are none of
// sonde's business, and a debugger may attach. If sonde dies meanwhile, the kernel lets the thread
// go on, with any signal that it was about to take.
#pragma once

#include <sys/types.h>

#include "collect/ptrace/interruption.h"
#include "unwind/cpu.h"

enum halt_state {
    HALT_PENDING, // it has not had a CPU yet, or is busy in the kernel
    HALT_REACHED,
    HALT_VANISHED, // it is no longer traced
};

struct halt {
    pid_t pid, tid;
    bool is_child; // sonde's own, whose end someone else waits for

    // From HALT_REACHED on.
    struct registers registers;
    bool is_in_system_call;
    enum interruption interruption;
    int signal; // that it was about to take
};

// Sets errno if it fails. If not, poll until the halt is no longer pending.
bool halt_request(const struct halt *halt);
enum halt_state halt_poll(struct halt *halt);
// After HALT_REACHED. False if the thread was killed meanwhile: then go on polling.
bool halt_release(const struct halt *halt);
// Returns when some halt may have been reached, or after that long. It consumes SIGCHLD.
void halt_wait(uint64_t timeout);
