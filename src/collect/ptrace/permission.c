#include "collect/ptrace/permission.h"

#include <errno.h>
#include <sys/ptrace.h>

#include "base/file.h"
#include "collect/polling/schedule.h"
#include "collect/procfs.h"
#include "machine/mapped_file.h"

#define YAMA_ADMINISTRATORS_ONLY 2
#define YAMA_NOBODY 3

static int yama_scope(void)
{
    return (int)file_read_number("/proc/sys/kernel/yama/ptrace_scope", 0);
}

static struct error *refused_by_yama(int needed)
{
    if (yama_scope() == YAMA_NOBODY)
        return error_create("kernel.yama.ptrace_scope is 3, which forbids ptrace until a reboot");
    return error_create("kernel.yama.ptrace_scope is %d; run sonde with sudo, or allow it with "
                        "`sudo sysctl kernel.yama.ptrace_scope=%d`",
                        yama_scope(), needed);
}

static struct error *check_system_calls(void)
{
    char byte = 0, copy;
    // No task has that number, so only a filter can give another answer.
    if ((ptrace(PTRACE_SEIZE, 0, NULL, NULL) != 0 && errno != ESRCH) ||
        !process_memory_read(getpid(), (uintptr_t)&byte, &copy, 1))
        return error_create("a seccomp filter denies ptrace or process_vm_readv; in Docker, start "
                            "the container with `--cap-add SYS_PTRACE`");
    if (!schedule_is_kept())
        return error_create("this kernel keeps no /proc/PID/schedstat (CONFIG_SCHED_INFO)");
    return NULL;
}

struct error *ptrace_check_child(void)
{
    TRY(check_system_calls());
    int scope = yama_scope();
    bool is_refused = scope == YAMA_NOBODY || (scope == YAMA_ADMINISTRATORS_ONLY && geteuid());
    return is_refused ? refused_by_yama(1) : NULL;
}

// Reading memory needs the same permission, and the kernel checks that before the address.
static bool may_attach(pid_t tid)
{
    char byte;
    return process_memory_read(tid, 0, &byte, 1) || errno != EPERM;
}

struct error *ptrace_check_task(pid_t tid)
{
    TRY(check_system_calls());
    int64_t tracer = procfs_status_number(tid, "TracerPid");
    if (tracer > 0)
        return error_create("process %d traces it already; end that debugger or tracer first",
                            (int)tracer);
    if (may_attach(tid))
        return NULL;
    int64_t owner = procfs_status_number(tid, "Uid");
    if (owner != getuid())
        return error_create("it belongs to user %d; run sonde as that user, or with sudo (in "
                            "Docker, with `--cap-add SYS_PTRACE`)",
                            (int)owner);
    // This link needs the same permission, except for that of Yama.
    AUTO_FREE char *program = string_format("/proc/%d/exe", tid);
    if (yama_scope() && access(program, F_OK) == 0)
        return refused_by_yama(0);
    return error_create("it has changed its privileges or made itself undumpable, or a security "
                        "module guards it; run sonde with sudo");
}
