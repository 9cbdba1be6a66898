// What the program believes that it has asked of each signal.
#include "system_call.h"
#include "translate/lock.h"
#include "translate/memory.h"
#include "translate/signals.h"
#include "translate/switch.h"

#define SA_HAS_RESTORER 0x04000000
#define KERNEL_FLAGS (SA_RESTART | SA_NOCLDSTOP | SA_NOCLDWAIT)

// Faults always come to the engine, which puts the counts right before the process dies.
static bool is_caught(int signal, const struct signal_action *action)
{
    return has_handler(action) || SIGNAL_BIT(signal) & FAULT_SIGNALS;
}

static long ask_kernel(int signal, const struct signal_action *action,
                       struct signal_action *earlier)
{
    return system_call(SYS_rt_sigaction, signal, action, earlier, sizeof action->mask);
}

void signal_action_set(struct thread *thread, int signal, struct signal_action action)
{
    action.mask &= ~(SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP));
    thread->actions[signal] = action;
    if (is_caught(signal, &action))
        action = (struct signal_action){(uint64_t)signal_arrive,
                                        (action.flags & KERNEL_FLAGS) | SA_SIGINFO | SA_ONSTACK |
                                            SA_HAS_RESTORER,
                                        (uint64_t)signal_restorer, UINT64_MAX};
    ask_kernel(signal, &action, NULL);
}

void signal_actions_reset(struct thread *thread)
{
    for (int signal = 1; signal < SIGNAL_COUNT; signal++) {
        struct signal_action *action = &thread->actions[signal];
        *action = (struct signal_action){0};
        if (is_caught(signal, action)) {
            ask_kernel(signal, NULL, action);
            signal_action_set(thread, signal, *action);
        }
    }
}

long emulate_sigaction(struct thread *thread, const uint64_t *arguments)
{
    int signal = (int)arguments[0];
    uint64_t wanted = arguments[1], result = arguments[2], mask;
    struct signal_action action, earlier;
    if (signal < 1 || signal >= SIGNAL_COUNT || arguments[3] != sizeof mask ||
        (wanted && (signal == SIGKILL || signal == SIGSTOP)))
        return -EINVAL;
    if (wanted && !guest_read(&action, wanted, sizeof action))
        return -EFAULT;
    if (!signals_hold(thread, &mask))
        return CALL_NOT_MADE;
    engine_lock();
    earlier = thread->actions[signal];
    if (!is_caught(signal, &earlier))
        ask_kernel(signal, NULL, &earlier);
    if (wanted)
        signal_action_set(thread, signal, action);
    engine_unlock();
    signals_release(mask);
    return !result || guest_write(result, &earlier, sizeof earlier) ? 0 : -EFAULT;
}
