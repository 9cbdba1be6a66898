#include "timers/process.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "interpose.h"
#include "system_call.h"
#include "timers/environment.h"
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
    // A parent that has no number is in another PID namespace.
    if (outbox() && !system_call(SYS_getppid))
        outbox_abandon();
    sampling_restart();
}

static void start(void)
{
    const char *address = getenv(TIMERS_VARIABLE);
    if (!address || !__register_atfork)
        return;
    outbox_open(address);
    if (!outbox())
        return;
    environment_remember(address);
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

// AddressSanitizer refuses to start behind another library, for fear that it hides malloc().
EXPORTED const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
