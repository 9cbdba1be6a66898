// The signal that the timers send.
//
// It is the one that the C library keeps for itself, to spread setuid() among threads. So the
// library lets no program handle, ignore, block or wait for it, and the runtimes of Go and others
// leave it alone: the program keeps every signal and mask that it has. The library's own uses of
// it are passed on.
//
// It interrupts no system call, since the kernel fires a CPU timer only on the thread's way back
// to user space. An exec deletes the timers, and their pending signals with them.
#pragma once

#include <ucontext.h>

#include "base/compiler.h"

// Call it in each new thread too: the C library sets its own handler when the first one starts.
void tick_handle(void (*handler)(const ucontext_t *context));

// A timer on the calling thread's CPU time, or a negative number.
int tick_start(int tid, uint64_t period);
void tick_stop(int timer);
