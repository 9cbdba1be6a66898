// What a stack is doing, judged by the well-known functions in it, and on whose behalf.
#pragma once

#include "profile/profile.h"

// What a thread waits for, should it wait there. Where a stack has several, the later one stands.
enum wait_cause {
    WAIT_UNKNOWN,
    WAIT_THREAD,   // a condition variable, a semaphore or a bare futex
    WAIT_TRANSFER, // a read or a write: of a pipe, a socket or, with no kernel frames to tell, a
                   // file
    WAIT_EVENTS,   // poll and its kin
    WAIT_TIMER,
    WAIT_CHILD, // the end of a process or a thread
    WAIT_LOCK,
    WAIT_GIL, // Python's global interpreter lock
    WAIT_DISK,
    WAIT_SWAP,
    WAIT_CAUSES,
};

struct role {
    // The innermost function that is the program's own, and not the kernel's, a language
    // runtime's or an allocator's; 0 if there is none.
    function_id own;
    uint8_t wait; // of the calls under `own`
    bool allocates, in_interrupt;
    bool in_kernel;
    bool in_python;           // `own` is of the interpreter
    bool on_condition;        // a condition variable, under `own`
    bool ends_in_system_call; // its innermost function is the wrapper of one
};

// By stack. The caller frees it.
struct role *roles_of_stacks(const struct profile *profile);
