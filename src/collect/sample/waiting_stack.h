// The stack of a thread that is asleep, read from outside, with no privilege and no disturbance.
#pragma once

#include "machine/backtrace.h"

// 0 if the thread runs or may not be inspected; errno is then EACCES or EPERM for the latter.
// The stack is right only if the thread did not run during the call, which the caller must check.
stack_id waiting_stack_read(struct machine *machine, struct thread *thread);

// The same, for a thread that stands still with these registers.
stack_id live_stack_read(struct machine *machine, struct thread *thread,
                         const struct registers *registers);
