#include "collect/sample/choice.h"

#include "collect/perf_open.h"
#include "collect/preload.h"
#include "collect/ptrace/permission.h"
#include "collect/ptrace/ptrace_sampler.h"
#include "collect/sample/perf_sampler.h"
#include "collect/timers/timer_sampler.h"
#include "wire/timers.h"

static struct error *check_needs(const struct sampling *sampling)
{
    bool wants_cpus = sampling->scope->kind == SCOPE_CPUS;
    if (!wants_cpus && !sampling->options.event_count)
        return NULL;
    AUTO_FREE char *cause = NULL, *remedy = NULL;
    perf_explain_denial(&cause, &remedy);
    return error_create(
        "%s perf events, but %s; %s, or %s", wants_cpus ? "-a, -C and -G need" : "-e needs", cause,
        remedy, wants_cpus ? "record a command or -p PID" : "leave -e out to sample CPU time");
}

static struct error *check_tasks(const struct numbers *tasks)
{
    FOR_EACH (task, tasks) {
        struct error *error = ptrace_check_task(*task);
        if (!error)
            continue;
        AUTO_FREE char *cause = NULL, *remedy = NULL;
        perf_explain_denial(&cause, &remedy);
        return error_wrap(error, "%s, and ptrace cannot sample task %d", cause, *task);
    }
    return NULL;
}

static bool needs_ptrace(const struct target *target)
{
    AUTO_FREE char *library = NULL;
    OWNED(error) *absence = preload_find(TIMER_LIBRARY, &library);
    if (!absence && !preload_obstacle(target->path))
        return false;
    OWNED(error) *refusal = ptrace_check_child();
    return !refusal;
}

struct error *sampler_choose(const struct sampling *sampling,
                             const struct sampler_methods **methods)
{
    *methods = &perf_sampler_methods;
    if (!perf_is_denied())
        return NULL;
    TRY(check_needs(sampling));
    TRY(check_tasks(&sampling->scope->pids));
    TRY(check_tasks(&sampling->scope->tids));
    bool uses_ptrace = sampling->scope->kind == SCOPE_TASKS || needs_ptrace(sampling->target);
    *methods = uses_ptrace ? &ptrace_sampler_methods : &timer_sampler_methods;
    return NULL;
}
