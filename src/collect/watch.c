#include "collect/watch.h"

#include <poll.h>
#include <sys/signalfd.h>

#include "base/clock.h"
#include "base/text.h"

#define SCOPE_CHECK_INTERVAL (50 * MILLISECOND)

struct error *watch_init(struct watch *watch, const struct scope *scope, struct target *target)
{
    static const int watched[] = {SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2};
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < ARRAY_LENGTH(watched); i++)
        sigaddset(&signals, watched[i]);
    struct sigaction on_hang_up;
    if (sigaction(SIGHUP, NULL, &on_hang_up) == 0 && on_hang_up.sa_handler == SIG_IGN)
        sigdelset(&signals, SIGHUP); // under nohup
    int fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
    if (fd < 0)
        return error_from_errno("cannot watch for signals");
    *watch = (struct watch){.scope = scope, .target = target, .signals = fd};
    // With these blocked, a failed write is an error to report and not the end of sonde.
    sigaddset(&signals, SIGPIPE);
    sigaddset(&signals, SIGXFSZ);
    target_prepare_collector(&signals);
    return NULL;
}

void watch_deinit(struct watch *watch)
{
    if (watch->scope)
        close(watch->signals);
    watch->scope = NULL;
}

static bool is_in_mask(pid_t pid, const char *field, int number)
{
    AUTO_FREE char *mask = procfs_status(pid, field);
    return mask && strtoull(mask, NULL, 16) >> (number - 1) & 1;
}

// As a terminal would, since a shell that waits for its child does not pass signals on.
static void signal_family(pid_t pid, int number)
{
    CLEANUP(numbers_deinit) struct numbers family = {0};
    vector_push(&family, pid);
    procfs_descendants(pid, &family);
    FOR_EACH (member, &family)
        kill(*member, number);
}

static void interrupt_target(struct watch *watch, const struct signalfd_siginfo *signal_info)
{
    pid_t pid = watch->target->pid;
    int number = (int)signal_info->ssi_signo;
    bool is_keyboard = number == SIGINT || number == SIGQUIT;
    bool has_it_already =
        is_keyboard && signal_info->ssi_code == SI_KERNEL && getpgid(pid) == getpgrp();
    if (!watch->interruptions++ && !is_in_mask(pid, "SigIgn", number)) {
        if (!is_keyboard)
            kill(pid, number);
        else if (!has_it_already)
            signal_family(pid, number);
        return;
    }
    bool is_last = watch->interruptions > 2 || is_in_mask(pid, "SigIgn", SIGTERM);
    say("ending %s with %s", watch->target->command[0], is_last ? "SIGKILL" : "SIGTERM");
    signal_family(pid, is_last ? SIGKILL : SIGTERM);
}

// False if the signal is nothing that the collector must hear of.
static bool take_signal(struct watch *watch, enum watch_event *event)
{
    struct signalfd_siginfo signal_info;
    if (read(watch->signals, &signal_info, sizeof signal_info) != sizeof signal_info)
        return false;
    uint32_t number = signal_info.ssi_signo;
    *event = number == SIGUSR1 ? WATCH_PAUSE : number == SIGUSR2 ? WATCH_RESUME : WATCH_ENDED;
    if (*event != WATCH_ENDED)
        return true;
    if (watch->target && target_reap(watch->target)) {
        watch->interruptions += number != SIGCHLD;
        return true;
    }
    if (number == SIGCHLD)
        return false;
    if (watch->target)
        interrupt_target(watch, &signal_info);
    else
        watch->interruptions++;
    return !watch->target;
}

enum watch_event watch_wait(struct watch *watch, uint64_t deadline, int fd)
{
    for (;;) {
        uint64_t now = clock_now(), until = deadline;
        if (watch->scope->kind == SCOPE_TASKS) {
            if (now >= watch->next_scope_check && scope_has_ended(watch->scope))
                return WATCH_ENDED;
            if (now >= watch->next_scope_check)
                watch->next_scope_check = now + SCOPE_CHECK_INTERVAL;
            until = MIN(until, watch->next_scope_check);
        }
        struct pollfd polled[] = {{watch->signals, POLLIN}, {fd, POLLIN}};
        struct timespec timeout = clock_timespec(until > now ? until - now : 0);
        int ready = ppoll(polled, ARRAY_LENGTH(polled), &timeout, NULL);
        enum watch_event event;
        if (polled[0].revents && take_signal(watch, &event))
            return event;
        if (polled[1].revents)
            return WATCH_READABLE;
        if (ready == 0 && until == deadline)
            return WATCH_DEADLINE;
    }
}

void watch_await_target(struct watch *watch)
{
    const struct scope *scope = watch->scope;
    watch->scope = &(struct scope){.kind = SCOPE_COMMAND};
    while (!target_reap(watch->target))
        watch_wait(watch, WATCH_FOREVER, -1);
    watch->scope = scope;
}

void watch_end_target(struct watch *watch)
{
    if (!watch->target || target_reap(watch->target))
        return;
    signal_family(watch->target->pid, SIGTERM);
    watch_await_target(watch);
    watch->target->exit_status = watch->target->signal = 0;
}
