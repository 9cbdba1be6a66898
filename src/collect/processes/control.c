#include "collect/processes/control.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "collect/processes/entry.h"
#include "collect/procfs.h"

struct error *task_check(struct task_identity identity)
{
    CLEANUP(entry_source_deinit) struct entry_source source;
    entry_source_init(&source);
    if (!source.has_own_pids)
        return error_create("/proc is that of another PID namespace; mount this one's");
    CLEANUP(process_reader_deinit) struct process_reader reader = {identity.pid, identity.tid};
    struct process_figures figures;
    if (!process_read(&source.files, &reader, PROCESS_STAT, &figures) ||
        figures.start != identity.start)
        return error_create("%s %d has ended", identity.tid ? "thread" : "process",
                            task_number(identity));
    return NULL;
}

struct error *task_signal(struct task_identity identity, int signal_number)
{
    // If the task still has its number after this is opened, the descriptor is its for good.
    AUTO_FREE char *path = string_format("/proc/%d", identity.pid);
    AUTO_CLOSE int process = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    TRY(task_check(identity));
    if (syscall(SYS_pidfd_send_signal, process, signal_number, NULL, 0) == 0 ||
        (errno == ENOSYS && kill(identity.pid, signal_number) == 0))
        return NULL;
    return error_from_errno("cannot signal process %d", identity.pid);
}

struct error *task_renice(struct task_identity identity, int change)
{
    CLEANUP(numbers_deinit) struct numbers tids = {0};
    if (identity.tid)
        vector_push(&tids, identity.tid);
    else
        procfs_threads(identity.pid, &tids);
    TRY(task_check(identity));
    FOR_EACH (tid, &tids) {
        errno = 0;
        int nice = getpriority(PRIO_PROCESS, *tid);
        if (!errno && setpriority(PRIO_PROCESS, *tid, nice + change) != 0 && errno != ESRCH)
            return error_from_errno("cannot %s the priority of %d", change < 0 ? "raise" : "lower",
                                    task_number(identity));
    }
    return NULL;
}
