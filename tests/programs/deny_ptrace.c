// deny_ptrace COMMAND...: runs it with ptrace failing with EPERM.
#include <sys/syscall.h>

#undef SYS_perf_event_open
#define SYS_perf_event_open SYS_ptrace

#include "deny_perf.c" // NOLINT(bugprone-suspicious-include)
