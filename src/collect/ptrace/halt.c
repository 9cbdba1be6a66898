#include "collect/ptrace/halt.h"

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>

#include "base/clock.h"
#include "collect/procfs.h"

bool halt_request(const struct halt *halt)
{
    if (ptrace(PTRACE_SEIZE, halt->tid, NULL, NULL) != 0)
        return false;
    ptrace(PTRACE_INTERRUPT, halt->tid, NULL, NULL);
    return true;
}

static struct registers registers_of(const struct user_regs_struct *user)
{
    return (struct registers){{user->rax, user->rdx, user->rcx, user->rbx, user->rsi, user->rdi,
                               user->rbp, user->rsp, user->r8, user->r9, user->r10, user->r11,
                               user->r12, user->r13, user->r14, user->r15, user->rip},
                              .known = (1U << REGISTER_COUNT) - 1};
}

static bool read_stop(struct halt *halt)
{
    struct user_regs_struct user;
    siginfo_t cause;
    if (ptrace(PTRACE_GETREGS, halt->tid, NULL, &user) != 0 ||
        ptrace(PTRACE_GETSIGINFO, halt->tid, NULL, &cause) != 0)
        return false;
    bool is_event = cause.si_code == (PTRACE_EVENT_STOP << 8 | cause.si_signo);
    halt->signal = is_event ? 0 : cause.si_signo;
    halt->is_in_system_call = (long)user.orig_rax >= 0;
    if (halt->is_in_system_call && is_event && cause.si_signo == SIGTRAP)
        halt->interruption = interruption_undo(halt->tid, &user);
    halt->registers = registers_of(&user);
    return true;
}

// A stop is never collected with wait(), which would make the kernel forget the thread's signal.
// An end must be, or the thread's parent would not hear of it.
static bool has_vanished(const struct halt *halt)
{
    siginfo_t news = {0};
    if (waitid(P_PID, halt->tid, &news, WEXITED | WNOHANG | WNOWAIT | __WALL) != 0)
        return true;
    if (!news.si_pid || news.si_code == CLD_TRAPPED)
        return false;
    if (!halt->is_child)
        waitid(P_PID, halt->tid, &news, WEXITED | WNOHANG | __WALL);
    return true;
}

enum halt_state halt_poll(struct halt *halt)
{
    if (read_stop(halt))
        return HALT_REACHED;
    if (!has_vanished(halt))
        return HALT_PENDING;
    if (halt->tid == halt->pid || procfs_status_number(halt->pid, "TracerPid") != gettid())
        return HALT_VANISHED;
    // A thread that execs takes the number of its process.
    halt->tid = halt->pid;
    halt->is_child = procfs_status_number(halt->pid, "PPid") == getpid();
    return HALT_PENDING;
}

bool halt_release(const struct halt *halt)
{
    return ptrace(PTRACE_DETACH, halt->tid, NULL, (long)halt->signal) == 0;
}

void halt_wait(uint64_t timeout)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    struct timespec time = clock_timespec(timeout);
    sigtimedwait(&signals, NULL, &time);
}
