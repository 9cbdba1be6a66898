// The program's signals. The kernel's mask is the program's own, so waiting and blocking need no
// help; but handlers are the engine's, which calls the program's where its state is whole.
#pragma once

#include <signal.h>

#include "translate/thread.h"

#define SIGNAL_COUNT 65
#define SIGNAL_BIT(signal) (1UL << ((signal)-1))
#define FAULT_SIGNALS                                                                              \
    (SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGFPE) |          \
     SIGNAL_BIT(SIGTRAP))

// The kernel's.
struct signal_action {
    uint64_t handler, flags, restorer, mask;
};

static inline bool has_handler(const struct signal_action *action)
{
    return action->handler > (uint64_t)SIG_IGN;
}

// The engine's handler.
void signal_arrive(int signal, siginfo_t *info, void *context);
// As if running at this address had faulted.
void signal_raise_fault(struct thread *thread, int signal, uint64_t address);
_Noreturn void signal_die(int signal);

// Blocks all signals and gives the program's mask; or false, with no change, if one waits.
bool signals_hold(struct thread *thread, uint64_t *mask);
void signals_release(uint64_t mask);

// In signal_actions.c.

// In a new program, or a child whose handlers the kernel has reset.
void signal_actions_reset(struct thread *thread);
void signal_action_set(struct thread *thread, int signal, struct signal_action action);
long emulate_sigaction(struct thread *thread, const uint64_t *arguments);

// In signal_frame.c.

// Calls the program's handler for the waiting signal, once the engine's returns. The thread has the
// program's registers, and the context its vector registers.
void signal_deliver(struct thread *thread, ucontext_t *context);
long emulate_sigreturn(struct thread *thread, const uint64_t *arguments);
long emulate_sigaltstack(struct thread *thread, const uint64_t *arguments);
// Where a context has a register.
greg_t *context_register(mcontext_t *context, unsigned gpr);
