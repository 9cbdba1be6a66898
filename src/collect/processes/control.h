// Acts on a task that was seen earlier, and never on another that has its number now.
#pragma once

#include "analyse/overview.h"
#include "base/error.h"

// An error if it has ended.
MUST_USE struct error *task_check(struct task_identity identity);
// For a thread, the signal goes to its process.
MUST_USE struct error *task_signal(struct task_identity identity, int signal_number);
// Adds to the nice value of a thread, or of every thread of a process.
MUST_USE struct error *task_renice(struct task_identity identity, int change);
