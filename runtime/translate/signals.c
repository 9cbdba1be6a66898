// A signal may come anywhere. In translated code, the thread is stepped with the trap flag to the
// next boundary, which is a few instructions away. In the engine, the signal waits until that is
// left, and a system call is not made or not restarted. Meanwhile all other signals are blocked.
#include "translate/signals.h"

#include <string.h>
#include <sys/mman.h>

#include "system_call.h"
#include "translate/cache.h"
#include "translate/emit.h"
#include "translate/memory.h"
#include "translate/switch.h"
#include "translate/translate.h"

#define MASK_OF(context) (*(uint64_t *)&(context)->uc_sigmask)
#define PC_OF(context) ((context)->uc_mcontext.gregs[REG_RIP])
#define FLAGS_OF(context) ((context)->uc_mcontext.gregs[REG_EFL])

static uint64_t set_mask(uint64_t mask)
{
    uint64_t earlier = 0;
    system_call(SYS_rt_sigprocmask, SIG_SETMASK, &mask, &earlier, sizeof mask);
    return earlier;
}

bool signals_hold(struct thread *thread, uint64_t *mask)
{
    *mask = set_mask(~FAULT_SIGNALS);
    return !thread->has_signal;
}

void signals_release(uint64_t mask)
{
    set_mask(mask);
}

void signal_die(int signal)
{
    system_call(SYS_rt_sigaction, signal, &(struct signal_action){0}, NULL, sizeof(uint64_t));
    set_mask(~SIGNAL_BIT(signal));
    system_call(SYS_tkill, system_call(SYS_gettid), signal);
    // The first process of a PID namespace cannot kill itself.
    for (;;)
        system_call(SYS_exit_group, 128 + signal);
}

static void send_again(const void *info)
{
    system_call(SYS_rt_tgsigqueueinfo, system_call(SYS_getpid), system_call(SYS_gettid),
                ((const siginfo_t *)info)->si_signo, info);
}

static void keep(struct thread *thread, const siginfo_t *info, uint64_t mask)
{
    if (thread->has_signal)
        send_again(thread->signal_info);
    else
        thread->signal_mask = mask;
    memcpy(thread->signal_info, info, sizeof thread->signal_info);
    thread->has_signal = true;
}

static void keep_fault(struct thread *thread, const siginfo_t *info, uint64_t mask)
{
    keep(thread, info, mask);
    if (!has_handler(&thread->actions[info->si_signo]) ||
        thread->signal_mask & SIGNAL_BIT(info->si_signo))
        signal_die(info->si_signo);
}

void signal_raise_fault(struct thread *thread, int signal, uint64_t address)
{
    bool is_mapped = system_call(SYS_msync, address & -PAGE, 1, MS_ASYNC) == 0;
    siginfo_t info = {.si_signo = signal};
    info.si_code = signal == SIGILL ? ILL_ILLOPN : is_mapped ? SEGV_ACCERR : SEGV_MAPERR;
    info.si_addr = (void *)address;
    keep_fault(thread, &info, set_mask(~FAULT_SIGNALS));
}

static void leave_block(struct thread *thread, const struct block *block, ucontext_t *context)
{
    register_set borrowed = block_mark_at(block, PC_OF(context))->borrowed;
    for (enum gpr gpr = RAX; gpr < NO_GPR; gpr++)
        thread->registers[gpr] = borrowed & GPR_BIT(gpr)
                                     ? thread->spills[gpr]
                                     : (uint64_t)*context_register(&context->uc_mcontext, gpr);
    thread->flags = FLAGS_OF(context) & ~TRAP_FLAG;
    thread->pc = block_abandon(thread, block, PC_OF(context));
}

static void take_fault(struct thread *thread, siginfo_t *info, ucontext_t *context)
{
    uint64_t code = PC_OF(context);
    if (code == (uint64_t)copy_instruction) {
        PC_OF(context) = (greg_t)copy_failure;
        return;
    }
    if (thread_is_guard(thread, (uint64_t)info->si_addr))
        fail("more than 16 million calls were open at once");
    if (info->si_signo == SIGTRAP && info->si_code == TRAP_TRACE)
        fail("it steps itself with the trap flag, which the translator needs");
    const struct block *block = cache_find_block(code);
    if (!block)
        fail("the translator itself got signal ", DECIMAL(info->si_signo), " at 0x", HEX(code));
    leave_block(thread, block, context);
    if ((uint64_t)info->si_addr == code)
        info->si_addr = (void *)thread->pc;
    keep_fault(thread, info, MASK_OF(context));
    signal_deliver(thread, context);
}

static void approach_boundary(struct thread *thread, ucontext_t *context)
{
    uint64_t code = PC_OF(context);
    FLAGS_OF(context) &= (greg_t)~TRAP_FLAG;
    if (thread->is_in_engine) {
        if (code >= (uint64_t)interruptible_start && code <= (uint64_t)interruptible_instruction)
            PC_OF(context) = (greg_t)interruptible_refusal;
        return;
    }
    if (code == (uint64_t)after_leaving_trap) {
        signal_deliver(thread, context);
        return;
    }
    const struct block *block = cache_find_block(code);
    const struct mark *mark = block ? block_mark_at(block, code) : NULL;
    if (mark && mark->is_boundary && code == (uint64_t)block->code + mark->code_offset) {
        leave_block(thread, block, context);
        signal_deliver(thread, context);
    } else {
        FLAGS_OF(context) |= TRAP_FLAG;
    }
}

static bool is_own_trap(const struct thread *thread, const siginfo_t *info, uint64_t code)
{
    return info->si_signo == SIGTRAP && thread->has_signal && info->si_code > 0 &&
           (info->si_code == TRAP_TRACE || code == (uint64_t)after_leaving_trap ||
            code == (uint64_t)after_call_trap);
}

void signal_arrive(int signal, siginfo_t *info, void *untyped_context)
{
    // The kernel leaves alignment checks on. The frame is no leaf's, so there is no red zone.
    __asm__ volatile("pushq $0; popfq" : : : "cc", "memory");
    ucontext_t *context = untyped_context;
    struct thread *thread = this_thread();
    if (is_own_trap(thread, info, PC_OF(context))) {
        approach_boundary(thread, context);
    } else if (SIGNAL_BIT(signal) & FAULT_SIGNALS && info->si_code > 0) {
        take_fault(thread, info, context);
    } else if (thread->has_signal) {
        // Someone has sent one of those that faults give.
        MASK_OF(context) |= SIGNAL_BIT(signal);
        send_again(info);
    } else if (thread->actions[signal].handler != (uint64_t)SIG_IGN) {
        keep(thread, info, MASK_OF(context));
        MASK_OF(context) = ~FAULT_SIGNALS;
        approach_boundary(thread, context);
    }
}
