// A program's own seccomp filter may kill it for a system call that only the runtime makes.
#pragma once

#include <linux/filter.h>
#include <stdbool.h>

// Before the program enters strict mode or installs this filter. If that could be fatal, the
// runtime makes no more system calls, here or in the programs that this one starts.
void sandbox_prepare(bool is_strict, const struct sock_fprog *filter);
