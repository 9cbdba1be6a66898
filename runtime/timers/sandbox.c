#include "timers/sandbox.h"

#include <linux/audit.h>
#include <linux/seccomp.h>
#include <stddef.h>

#include "system_call.h"
#include "timers/outbox.h"
#include "timers/sampling.h"

// All that the runtime makes: in a sample, in a new thread and in a program that this one starts.
static const int own_calls[] = {SYS_clock_gettime, SYS_close,
                                SYS_getpid,        SYS_getppid,
                                SYS_gettid,        SYS_madvise,
                                SYS_mmap,          SYS_mprotect,
                                SYS_munmap,        SYS_openat,
                                SYS_prctl,         SYS_read,
                                SYS_rt_sigaction,  SYS_process_vm_readv,
                                SYS_rt_sigreturn,  SYS_shmat,
                                SYS_shmdt,         SYS_sigaltstack,
                                SYS_stat,          SYS_timer_create,
                                SYS_timer_delete,  SYS_timer_settime};

static bool is_fatal(uint32_t verdict)
{
    uint32_t action = verdict & SECCOMP_RET_ACTION_FULL;
    return action == SECCOMP_RET_KILL_PROCESS || action == SECCOMP_RET_KILL_THREAD ||
           action == SECCOMP_RET_TRAP;
}

static bool holds(struct sock_filter jump, uint32_t value)
{
    switch (BPF_OP(jump.code)) {
    case BPF_JEQ:
        return value == jump.k;
    case BPF_JGT:
        return value > jump.k;
    case BPF_JGE:
        return value >= jump.k;
    default:
        return value & jump.k;
    }
}

// The filter's verdict on a call whose arguments are all 0. It is fatal if there is no telling.
static uint32_t judge(const struct sock_fprog *filter, int call)
{
    uint32_t value = 0;
    for (size_t at = 0; at < filter->len; at++) {
        struct sock_filter step = filter->filter[at];
        if (step.code == (BPF_RET | BPF_K))
            return step.k;
        if (step.code == (BPF_LD | BPF_W | BPF_ABS))
            value = step.k == offsetof(struct seccomp_data, nr)     ? (uint32_t)call
                    : step.k == offsetof(struct seccomp_data, arch) ? AUDIT_ARCH_X86_64
                                                                    : 0;
        else if (step.code == (BPF_ALU | BPF_AND | BPF_K))
            value &= step.k;
        else if (step.code == (BPF_JMP | BPF_JA))
            at += step.k;
        else if (BPF_CLASS(step.code) == BPF_JMP && BPF_SRC(step.code) == BPF_K)
            at += holds(step, value) ? step.jt : step.jf;
        else
            break;
    }
    return SECCOMP_RET_KILL_PROCESS;
}

static bool would_kill(const struct sock_fprog *filter)
{
    for (size_t i = 0; i < ARRAY_LENGTH(own_calls); i++)
        if (is_fatal(judge(filter, own_calls[i])))
            return true;
    return false;
}

void sandbox_prepare(bool is_strict, const struct sock_fprog *filter)
{
    // Programs pass no filter to find out whether the kernel has them.
    if (!outbox() || !(is_strict || (filter && filter->filter && would_kill(filter))))
        return;
    outbox_tell(MESSAGE_SANDBOX, 0);
    sampling_stop();
    outbox_withdraw();
}
