// The passages between translated code, the engine and the kernel, which switch.S holds.
#pragma once

#include "translate/thread.h"

#pragma GCC visibility push(hidden)

// Translated code jumps here. It saves the registers and goes on at engine_resume.
extern const char engine_enter[];
// With the registers saved: calls dispatch(), and leaves for `resume`.
_Noreturn void engine_resume(void);
// Emitted calls go here, with the function in RAX and its constant in RSI.
extern const char engine_call[];
// After the traps with which these two let a waiting signal in.
extern const char after_leaving_trap[], after_call_trap[];

// A system call that is not made, or not restarted, if a signal waits: see CALL_NOT_MADE.
long interruptible_call(long number, const uint64_t *arguments);
extern const char interruptible_start[], interruptible_instruction[], interruptible_refusal[];

// Returns false from copy_failure if copy_instruction faults.
bool copy_or_fail(void *to, const void *from, size_t size);
extern const char copy_instruction[], copy_failure[];

// A system call that makes a task. That starts on the child's engine stack, in child_start().
long clone_onto(long number, const uint64_t *arguments, struct thread *child);
// `stack` is what the system call gave it, or 0.
_Noreturn void child_start(struct thread *child, uint64_t stack);
// Frees the thread's state, which holds the stack, on the way out.
_Noreturn void exit_thread(volatile int *is_taken, long status);

extern const char signal_restorer[];
_Noreturn void signal_return_with(const void *context);

// From the process's first instruction, with the stack that the kernel made.
_Noreturn void engine_start(uint64_t *stack);
void dispatch(struct thread *thread);

#pragma GCC visibility pop
