#include "timers/tick.h"

#include <signal.h>

#include "base/clock.h"
#include "system_call.h"

#define TICK_SIGNAL 33
#define SA_RESTORER 0x04000000

typedef void signal_handler(int number, siginfo_t *info, void *context);

struct kernel_action {
    signal_handler *handler;
    unsigned long flags;
    void (*restorer)(void);
    uint64_t mask;
};

static void (*_Atomic on_tick)(const ucontext_t *context);
static signal_handler *_Atomic library_handler;

// Debuggers and unwinders know the end of a handler by these very instructions.
__attribute__((naked)) static void return_from_signal(void)
{
    __asm__("movq $15, %rax; syscall");
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    if (info->si_code == SI_TIMER)
        on_tick(context);
    else if (library_handler)
        library_handler(number, info, context);
}

void tick_handle(void (*handler)(const ucontext_t *context))
{
    struct kernel_action action = {0};
    system_call(SYS_rt_sigaction, TICK_SIGNAL, NULL, &action, sizeof action.mask);
    if (action.handler == on_signal)
        return;
    if (action.flags & SA_SIGINFO && (uintptr_t)action.handler > (uintptr_t)SIG_IGN)
        library_handler = action.handler;
    on_tick = handler;
    // With all signals blocked, no other handler can jump out of a half-written sample.
    action = (struct kernel_action){on_signal, SA_SIGINFO | SA_RESTART | SA_ONSTACK | SA_RESTORER,
                                    return_from_signal, UINT64_MAX};
    system_call(SYS_rt_sigaction, TICK_SIGNAL, &action, NULL, sizeof action.mask);
}

int tick_start(int tid, uint64_t period)
{
    struct sigevent event = {
        .sigev_signo = TICK_SIGNAL, .sigev_notify = SIGEV_THREAD_ID, ._sigev_un._tid = tid};
    struct itimerspec times = {clock_timespec(period), clock_timespec(period)};
    int timer = -1;
    if (system_call(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &timer) < 0)
        return -1;
    system_call(SYS_timer_settime, timer, 0, &times);
    return timer;
}

void tick_stop(int timer)
{
    system_call(SYS_timer_delete, timer);
}
