#include "timers/process.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include "interpose.h"
#include "sonde/control.h"
#include "system_call.h"
#include "timers/environment.h"
#include "timers/outbox.h"
#include "timers/sampling.h"
#include "timers/signal_stack.h"

// The kernel leaves at least this much below the first stack free of other mappings.
#define STACK_GAP (128 * MIB)

extern void *__libc_stack_end;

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
    if (!system_call(SYS_getppid))
        outbox_abandon();
    sampling_restart();
}

static void start(void)
{
    const char *address = getenv(TIMERS_VARIABLE);
    if (address)
        outbox_open(address);
    if (!outbox())
        return;
    environment_remember(address);
    pthread_atfork(NULL, NULL, after_fork);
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

// The requests of sonde/control.h.
static void take_request(const char *name)
{
    if (strncmp(name, SONDE_PAUSE_NAME, sizeof SONDE_PAUSE_NAME) == 0)
        outbox_tell(MESSAGE_PAUSE, 0);
    else if (strncmp(name, SONDE_RESUME_NAME, sizeof SONDE_RESUME_NAME) == 0)
        outbox_tell(MESSAGE_RESUME, 0);
}

DEFINE_REAL(prctl)

EXPORTED int prctl(int option, ...)
{
    unsigned long values[4];
    va_list arguments;
    va_start(arguments, option);
    for (size_t i = 0; i < ARRAY_LENGTH(values); i++)
        values[i] = va_arg(arguments, unsigned long);
    va_end(arguments);
    int result = real_prctl()(option, values[0], values[1], values[2], values[3]);
    if (option == PR_SET_NAME && result == 0)
        take_request((const char *)values[0]);
    return result;
}
