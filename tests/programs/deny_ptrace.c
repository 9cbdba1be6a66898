// deny_ptrace COMMAND...: runs it with ptrace failing with EPERM.
#include <stdlib.h>
#include <sys/syscall.h>

#undef SYS_perf_event_open
#define SYS_perf_event_open SYS_ptrace

#include "deny_perf.c" // NOLINT(bugprone-suspicious-include)

// A sanitized sonde would look for leaks, which takes ptrace.
__attribute__((constructor)) static void spare_leak_check(void)
{
    setenv("LSAN_OPTIONS", "detect_leaks=0", 1);
}
