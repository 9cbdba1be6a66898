// A halt acts on a system call as a signal does: it may fail it, or cut a transfer short.
#pragma once

#include <stdint.h>
#include <sys/types.h>
#include <sys/user.h>

enum interruption {
    INTERRUPTION_NONE,        // or one that leaves no trace
    INTERRUPTION_READ_AGAIN,  // it starts from its beginning, so let it finish this time
    INTERRUPTION_SHORT_WRITE, // there is no undoing it
};

// For a thread that was halted at the end of a system call. Where it can, it makes the kernel
// restart the call, which needs no more of sonde.
enum interruption interruption_undo(pid_t tid, struct user_regs_struct *user);
// How many reads the thread has returned from, or -1.
int64_t interruption_count_reads(pid_t tid);
