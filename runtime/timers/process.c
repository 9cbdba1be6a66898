#include "timers/process.h"

#include <errno.h>
#include <string.h>
#include <sys/resource.h>

#include "preload/runtime.h"
#include "sonde/control.h"
#include "system_call.h"
#include "timers/outbox.h"
#include "timers/sampling.h"
#include "timers/signal_stack.h"

// The kernel leaves at least this much below the first stack free of other mappings.
#define STACK_GAP (128 * MIB)

// musl has neither, and its loader ends a program whose preloaded library lacks a symbol.
extern void *__libc_stack_end __attribute__((weak));
int __register_atfork(void (*prepare)(void), void (*in_parent)(void), void (*in_child)(void),
                      void *library) __attribute__((weak));

static struct stack_range first_stack(void)
{
    struct rlimit limit = {0};
    getrlimit(RLIMIT_STACK, &limit);
    uint64_t end = (uint64_t)__libc_stack_end;
    return (struct stack_range){end - MIN(limit.rlim_cur, STACK_GAP), end};
}

static void after_fork(void)
{
    segment_follow_fork();
    sampling_restart();
}

static void start(void)
{
    if (!__register_atfork)
        return;
    segment_attach(sizeof(struct mailbox));
    if (!outbox())
        return;
    __register_atfork(NULL, NULL, after_fork, NULL);
    signal_stack_use(signal_stack_create());
    sampling_start(MESSAGE_PROCESS, first_stack());
}

bool process_is_sampled(void)
{
    static atomic_bool has_started;
    if (!atomic_exchange(&has_started, true)) {
        int saved_errno = errno;
        start();
        errno = saved_errno;
    }
    return outbox();
}

__attribute__((constructor)) static void on_load(void)
{
    process_is_sampled();
}

__attribute__((destructor)) static void on_exit_of_process(void)
{
    sampling_stop();
}

static void before_sandbox(void)
{
    outbox_tell(MESSAGE_SANDBOX, 0);
    sampling_stop();
}

static void after_rename(const char *name)
{
    if (strncmp(name, SONDE_PAUSE_NAME, sizeof SONDE_PAUSE_NAME) == 0)
        outbox_tell(MESSAGE_PAUSE, 0);
    else if (strncmp(name, SONDE_RESUME_NAME, sizeof SONDE_RESUME_NAME) == 0)
        outbox_tell(MESSAGE_RESUME, 0);
}

const struct runtime runtime = {
    .variable = TIMERS_VARIABLE,
    .system_calls =
        (const int[]){SYS_clock_gettime, SYS_getpid, SYS_gettid, SYS_mmap, SYS_mprotect, SYS_munmap,
                      SYS_prctl, SYS_process_vm_readv, SYS_rt_sigaction, SYS_rt_sigreturn,
                      SYS_sigaltstack, SYS_timer_create, SYS_timer_delete, SYS_timer_settime, -1},
    .before_sandbox = before_sandbox,
    .after_rename = after_rename,
};
