#include "preload/sandbox.h"

#include <linux/audit.h>
#include <linux/seccomp.h>
#include <stddef.h>

#include "preload/runtime.h"
#include "preload/segment.h"
#include "system_call.h"

// Those of this folder, here and in a program that this one starts.
static const int shared_calls[] = {SYS_close, SYS_getppid, SYS_madvise, SYS_openat, SYS_read,
                                   SYS_shmat, SYS_shmdt,   SYS_stat,    -1};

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

static bool would_kill(const struct sock_fprog *filter, const int *calls)
{
    for (; filter && filter->filter && *calls >= 0; calls++)
        if (is_fatal(judge(filter, *calls)))
            return true;
    return false;
}

void sandbox_prepare(bool is_strict, const struct sock_fprog *filter)
{
    // Programs pass no filter to find out whether the kernel has them.
    if (!segment() || !(is_strict || would_kill(filter, shared_calls) ||
                        would_kill(filter, runtime.system_calls)))
        return;
    runtime.before_sandbox();
    segment_withdraw();
}
