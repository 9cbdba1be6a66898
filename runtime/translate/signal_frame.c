// Builds and takes down the frame of a handler on the program's stack, as the kernel would.
#include <string.h>

#include "system_call.h"
#include "translate/exits.h"
#include "translate/signals.h"
#include "translate/switch.h"

#define RED_ZONE 128
#define LEGACY_STATE_SIZE 512
#define STATE_DESCRIPTION_AT 464
#define STACK_DISARMS ((int)(1U << 31))
#define SMALLEST_STACK 2048
#define PROGRAM_FLAGS 0x240cd5UL // arithmetic, direction, alignment, identification
#define FIXED_FLAGS 0x202UL

struct kernel_context {
    uint64_t flags, link;
    struct signal_stack stack;
    mcontext_t machine;
    uint64_t mask;
};

struct signal_frame {
    uint64_t return_address;
    struct kernel_context context;
    siginfo_t info;
};

greg_t *context_register(mcontext_t *context, unsigned gpr)
{
    static const uint8_t places[] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX,
                                     REG_RSP, REG_RBP, REG_RSI, REG_RDI};
    return &context->gregs[gpr < R8 ? places[gpr] : REG_R8 + gpr - R8];
}

static bool is_on_signal_stack(const struct thread *thread)
{
    const struct signal_stack *stack = &thread->signal_stack;
    return !(stack->flags & STACK_DISARMS) &&
           thread->registers[RSP] - stack->base - 1 < stack->size;
}

static struct signal_stack describe_stack(const struct thread *thread)
{
    struct signal_stack stack = thread->signal_stack;
    stack.flags |= !stack.size ? SS_DISABLE : is_on_signal_stack(thread) ? SS_ONSTACK : 0;
    return stack;
}

static long set_stack(struct thread *thread, struct signal_stack stack)
{
    int mode = stack.flags & ~STACK_DISARMS;
    if (is_on_signal_stack(thread))
        return -EPERM;
    if (mode && mode != SS_DISABLE && mode != SS_ONSTACK)
        return -EINVAL;
    if (mode != SS_DISABLE && stack.size < SMALLEST_STACK)
        return -ENOMEM;
    stack.flags &= STACK_DISARMS;
    thread->signal_stack = mode == SS_DISABLE ? (struct signal_stack){0} : stack;
    return 0;
}

long emulate_sigaltstack(struct thread *thread, const uint64_t *arguments)
{
    struct signal_stack wanted, earlier = describe_stack(thread);
    if (arguments[0] && !guest_read(&wanted, arguments[0], sizeof wanted))
        return -EFAULT;
    long result = arguments[0] ? set_stack(thread, wanted) : 0;
    return result || !arguments[1] || guest_write(arguments[1], &earlier, sizeof earlier) ? result
                                                                                          : -EFAULT;
}

// It depends on the CPU, and on what the thread has used.
static size_t vector_state_size(const uint8_t *state)
{
    const struct _fpx_sw_bytes *description = (const void *)(state + STATE_DESCRIPTION_AT);
    return description->magic1 == FP_XSTATE_MAGIC1 ? description->extended_size : LEGACY_STATE_SIZE;
}

// Returns its address.
static uint64_t write_frame(struct thread *thread, const struct signal_action *action,
                            const struct kernel_context *own)
{
    struct signal_frame frame = {action->restorer, *own};
    memcpy(&frame.info, thread->signal_info, sizeof frame.info);
    mcontext_t *machine = &frame.context.machine;
    for (enum gpr gpr = RAX; gpr < NO_GPR; gpr++)
        *context_register(machine, gpr) = (greg_t)thread->registers[gpr];
    machine->gregs[REG_RIP] = (greg_t)thread->pc;
    machine->gregs[REG_EFL] = (greg_t)thread->flags;
    frame.context.mask = thread->signal_mask;
    frame.context.stack = describe_stack(thread);

    struct signal_stack *stack = &thread->signal_stack;
    bool switches = action->flags & SA_ONSTACK && stack->size && !is_on_signal_stack(thread);
    uint64_t top = switches ? stack->base + stack->size : thread->registers[RSP] - RED_ZONE;
    size_t state_size = vector_state_size((const uint8_t *)own->machine.fpregs);
    uint64_t state = (top - state_size) & -64UL;
    uint64_t address = ((state - sizeof frame) & -16UL) - sizeof frame.return_address;
    machine->fpregs = (fpregset_t)state;
    if (((switches || is_on_signal_stack(thread)) && address <= stack->base) ||
        !guest_write(state, own->machine.fpregs, state_size) ||
        !guest_write(address, &frame, sizeof frame))
        signal_die(SIGSEGV);
    if (stack->flags & STACK_DISARMS)
        *stack = (struct signal_stack){0};
    return address;
}

static void resume_in_engine(struct thread *thread, struct kernel_context *context,
                             enum exit_kind kind)
{
    context->machine.gregs[REG_RIP] = (greg_t)engine_resume;
    context->machine.gregs[REG_RSP] = (greg_t)thread->stack_top;
    context->machine.gregs[REG_EFL] = FIXED_FLAGS;
    thread->exit = plain_exit(kind);
    thread->is_in_engine = true;
}

void signal_deliver(struct thread *thread, ucontext_t *context)
{
    struct kernel_context *own = (struct kernel_context *)context;
    int signal = ((const siginfo_t *)thread->signal_info)->si_signo;
    struct signal_action action = thread->actions[signal];
    uint64_t mask = thread->has_waiting_mask ? thread->waiting_mask : thread->signal_mask;
    thread->has_signal = thread->has_waiting_mask = false;
    if (!has_handler(&action)) {
        if (SIGNAL_BIT(signal) & FAULT_SIGNALS && !action.handler)
            signal_die(signal);
        // Another thread has taken the handler away meanwhile.
        system_call(SYS_tkill, system_call(SYS_gettid), signal);
        own->mask = thread->signal_mask;
        resume_in_engine(thread, own, EXIT_NONE);
        return;
    }
    uint64_t frame = write_frame(thread, &action, own);
    if (action.flags & SA_RESETHAND)
        signal_action_set(thread, signal, (struct signal_action){0, action.flags, 0, action.mask});
    thread->registers[RAX] = 0;
    thread->registers[RDI] = signal;
    thread->registers[RSI] = frame + offsetof(struct signal_frame, info);
    thread->registers[RDX] = frame + offsetof(struct signal_frame, context);
    thread->registers[RSP] = frame;
    thread->flags = (thread->flags & PROGRAM_FLAGS & ~DIRECTION_FLAG) | FIXED_FLAGS;
    thread->value = thread->pc;
    thread->pc = action.handler;
    own->mask = mask | action.mask | (action.flags & SA_NODEFER ? 0 : SIGNAL_BIT(signal));
    own->machine.fpregs = NULL; // the kernel then gives the handler a clean state
    resume_in_engine(thread, own, EXIT_HANDLER);
}

// The kernel restores the vector registers and the mask, and the engine the rest.
long emulate_sigreturn(struct thread *thread, const uint64_t *arguments)
{
    uint64_t mask;
    if (!signals_hold(thread, &mask))
        return CALL_NOT_MADE;
    struct signal_frame frame;
    struct kernel_context *context = &frame.context;
    if (!guest_read(context, thread->registers[RSP], sizeof *context))
        signal_die(SIGSEGV);
    for (enum gpr gpr = RAX; gpr < NO_GPR; gpr++)
        thread->registers[gpr] = *context_register(&context->machine, gpr);
    thread->pc = context->machine.gregs[REG_RIP];
    thread->flags = (context->machine.gregs[REG_EFL] & PROGRAM_FLAGS) | FIXED_FLAGS;
    set_stack(thread, context->stack);
    context->stack = thread_own_signal_stack(thread);
    resume_in_engine(thread, context, EXIT_AFTER_HANDLER);
    signal_return_with(context);
}
