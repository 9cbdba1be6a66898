#include "collect/ptrace/family.h"

#include "base/clock.h"
#include "collect/ptrace/snapshots.h"

// utime, stime, cutime and cstime in /proc/PID/stat.
#define FIRST_TIME_FIELD 14
#define TIME_FIELDS 4

static void list_children(pid_t tid, struct numbers *children)
{
    AUTO_FREE char *list = file_read_text("/proc/%d/task/%d/children", tid, tid);
    char *rest = list;
    for (long child; list && (child = strtol(rest, &rest, 10)) > 0;)
        vector_push(children, (int)child);
}

static void add_thread(struct family *family, pid_t pid, pid_t tid)
{
    struct machine *machine = family->roster->sampling->machine;
    if (id_map_get(&family->roster->members, tid) || pid == getpid() || !procfs_is_alive(tid))
        return;
    machine_forget(machine, tid);
    struct member *member = roster_add(family->roster, machine_thread(machine, pid, tid), 0);
    if (tid == pid)
        ((struct traced *)member)->first_stack = procfs_stat_number(pid, FIRST_STACK_FIELD);
}

static void add_threads(struct family *family, pid_t pid)
{
    CLEANUP(numbers_deinit) struct numbers tids = {0};
    procfs_threads(pid, &tids);
    FOR_EACH (tid, &tids)
        add_thread(family, pid, *tid);
}

static uint64_t clock_tick(void)
{
    return SECOND / sysconf(_SC_CLK_TCK);
}

static uint64_t read_cpu_time(const struct scope *scope)
{
    uint64_t ticks = 0;
    FOR_EACH (pid, &scope->pids)
        for (unsigned field = 0; field < TIME_FIELDS; field++)
            ticks += procfs_stat_number(*pid, FIRST_TIME_FIELD + field);
    return ticks * clock_tick();
}

void family_init(struct family *family, struct roster *roster)
{
    const struct sampling *sampling = roster->sampling;
    // The times are rounded down, which must not pass for time that was used.
    uint64_t cpu_time = read_cpu_time(sampling->scope) + 2 * clock_tick();
    *family = (struct family){roster, .first_cpu_time = cpu_time, .last_cpu_time = cpu_time};
    CLEANUP(numbers_deinit) struct numbers tids = {0};
    scope_threads(sampling->scope, &tids);
    if (sampling->scope->kind == SCOPE_COMMAND)
        add_thread(family, sampling->target->pid, sampling->target->pid);
    FOR_EACH (tid, &tids) {
        add_thread(family, (pid_t)procfs_status_number(*tid, "Tgid"), *tid);
        list_children(*tid, &family->elders);
    }
}

void family_deinit(struct family *family)
{
    numbers_deinit(&family->elders);
}

// Nothing tells which thread started another, so one that was chosen alone stays alone.
static bool is_whole_process_followed(const struct scope *scope, const struct thread *thread)
{
    return !numbers_contain(&scope->tids, thread->tid) ||
           numbers_contain(&scope->pids, thread->process->pid);
}

void family_search(struct family *family, const struct numbers *tids)
{
    const struct sampling *sampling = family->roster->sampling;
    CLEANUP(numbers_deinit) struct numbers pids = {0};
    FOR_EACH (tid, tids) {
        const struct thread *thread = machine_find_thread(sampling->machine, *tid);
        if (thread && is_whole_process_followed(sampling->scope, thread) &&
            !numbers_contain(&pids, thread->process->pid))
            vector_push(&pids, thread->process->pid);
        list_children(*tid, &pids);
    }
    FOR_EACH (pid, &pids)
        if (!numbers_contain(&family->elders, *pid))
            add_threads(family, *pid);
}

uint64_t family_cpu_time(struct family *family)
{
    // It falls when a process is gone.
    uint64_t cpu_time = read_cpu_time(family->roster->sampling->scope);
    family->last_cpu_time = MAX(family->last_cpu_time, cpu_time);
    return family->last_cpu_time - family->first_cpu_time;
}
