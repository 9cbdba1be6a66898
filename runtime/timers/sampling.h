// Samples the calling thread.
#pragma once

#include "timers/stack_copy.h"

// `kind` says whether the thread is the first of its process.
void sampling_start(enum message_kind kind, struct stack_range stack);
// In the child of a fork, which inherits no timer.
void sampling_restart(void);
void sampling_stop(void);
