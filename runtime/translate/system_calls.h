// The program's system calls. Most go to the kernel as they are.
#pragma once

#include "translate/thread.h"

// The one that the thread's registers ask for. False if a signal must be handled first.
bool make_system_call(struct thread *thread);

// Each takes the six arguments, and gives the result, minus an errno, or CALL_NOT_MADE.
long emulate_clone(struct thread *thread, const uint64_t *arguments); // and its kin
long emulate_exit(struct thread *thread, const uint64_t *arguments);
long emulate_exec(struct thread *thread, const uint64_t *arguments);

// What a system call leaves in the registers.
void finish_system_call(struct thread *thread, long result);
