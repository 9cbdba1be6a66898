// Whether ptrace is allowed and, if not, the real cause and the smallest remedy.
#pragma once

#include <sys/types.h>

#include "base/error.h"

// Neither disturbs anything.
MUST_USE struct error *ptrace_check_task(pid_t tid);
// For a program that sonde starts.
MUST_USE struct error *ptrace_check_child(void);
