#include "collect/scope.h"

#include <fcntl.h>

#include "base/file.h"
#include "base/text.h"

static bool process_is_alive(pid_t pid)
{
    // The first thread may end long before the others.
    return procfs_is_alive(pid) || procfs_status_number(pid, "Threads") > 1;
}

static struct error *find_tasks(const char *list, bool are_processes, struct numbers *tasks)
{
    const char *noun = are_processes ? "process" : "thread";
    if (list && !numbers_parse(tasks, list))
        return error_create("'%s' is not a list of %s IDs, such as 412,413", list, noun);
    FOR_EACH (task, tasks) {
        if (are_processes ? !process_is_alive(*task) : !procfs_is_alive(*task))
            return error_create("there is no running %s %d; `ps -e%s` lists them", noun, *task,
                                are_processes ? "" : "L");
        int64_t process = procfs_status_number(*task, "Tgid");
        if (are_processes && process != *task)
            return error_create("%d is a thread of process %d; use -t %d or -p %d", *task,
                                (int)process, *task, (int)process);
    }
    return NULL;
}

static struct error *find_cpus(const char *list, struct numbers *cpus)
{
    if (!list) {
        procfs_online_cpus(cpus);
        return NULL;
    }
    if (!numbers_parse(cpus, list))
        return error_create("'%s' is not a list of CPUs, such as 0-3,8", list);
    CLEANUP(numbers_deinit) struct numbers online = {0};
    procfs_online_cpus(&online);
    FOR_EACH (cpu, cpus)
        if (!numbers_contain(&online, *cpu))
            return error_create("CPU %d is not online; `lscpu -e` lists those that are", *cpu);
    return NULL;
}

static struct error *open_cgroup(struct scope *scope, const char *name)
{
    // A path; then the places of the perf_event controller in version 1, mixed and version 2.
    static const char *const roots[] = {"", "/sys/fs/cgroup/perf_event/", "/sys/fs/cgroup/unified/",
                                        "/sys/fs/cgroup/"};
    for (size_t i = *name != '/'; i < ARRAY_LENGTH(roots); i++) {
        AUTO_FREE char *path = string_format("%s%s", roots[i], name);
        AUTO_CLOSE int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (fd >= 0 && faccessat(fd, "cgroup.procs", F_OK, 0) == 0) {
            scope->cgroup_path = TAKE(path);
            scope->cgroup_fd = take_fd(&fd);
            return NULL;
        }
    }
    return error_create("there is no cgroup %s; /proc/PID/cgroup names that of a process", name);
}

struct error *scope_init(struct scope *scope, const struct scope_options *options, bool has_command)
{
    bool has_tasks = options->pids || options->tids;
    bool has_cpus = options->all_cpus || options->cpus || options->cgroup;
    *scope = (struct scope){.kind = has_tasks  ? SCOPE_TASKS
                                    : has_cpus ? SCOPE_CPUS
                                               : SCOPE_COMMAND};
    if (has_tasks && has_cpus)
        return error_create("-p and -t choose tasks, and -a, -C and -G choose CPUs; give only one "
                            "of the two kinds");
    if (scope->kind == SCOPE_COMMAND && !has_command)
        return error_create("there is nothing to observe; give a command after --, a running "
                            "process with -p PID, or the whole machine with -a");
    TRY(find_tasks(options->pids, true, &scope->pids));
    TRY(find_tasks(options->tids, false, &scope->tids));
    TRY(find_cpus(options->cpus, &scope->cpus));
    return options->cgroup ? open_cgroup(scope, options->cgroup) : NULL;
}

void scope_deinit(struct scope *scope)
{
    numbers_deinit(&scope->pids);
    numbers_deinit(&scope->tids);
    numbers_deinit(&scope->cpus);
    if (scope->cgroup_path)
        close(scope->cgroup_fd);
    free(TAKE(scope->cgroup_path));
}

void scope_threads(const struct scope *scope, struct numbers *tids)
{
    FOR_EACH (pid, &scope->pids)
        procfs_threads(*pid, tids);
    FOR_EACH (tid, &scope->tids)
        if (!numbers_contain(tids, *tid))
            vector_push(tids, *tid);
}

bool scope_has_ended(const struct scope *scope)
{
    FOR_EACH (pid, &scope->pids)
        if (process_is_alive(*pid))
            return false;
    FOR_EACH (tid, &scope->tids)
        if (procfs_is_alive(*tid))
            return false;
    return scope->kind == SCOPE_TASKS;
}

static void describe_tasks(const char *noun, const struct numbers *tasks, struct buffer *into)
{
    FOR_EACH (task, tasks) {
        AUTO_FREE char *name = file_read_text("/proc/%d/comm", *task);
        buffer_format(into, "%s%s %d (%s)", into->count ? ", " : "", noun, *task,
                      name ? name : "gone");
    }
}

void scope_describe(const struct scope *scope, char *const *command, struct buffer *into)
{
    for (size_t i = 0; scope->kind == SCOPE_COMMAND && command[i]; i++) {
        buffer_add_string(into, i ? " " : "");
        text_quote_for_shell(into, command[i]);
    }
    describe_tasks("process", &scope->pids, into);
    describe_tasks("thread", &scope->tids, into);
    if (scope->cgroup_path)
        buffer_format(into, "cgroup %s", scope->cgroup_path);
    else if (scope->kind == SCOPE_CPUS)
        buffer_format(into, "everything on %zu CPU%s", scope->cpus.count,
                      scope->cpus.count == 1 ? "" : "s");
}
