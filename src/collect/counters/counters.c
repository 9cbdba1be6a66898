// On a hybrid CPU, a task's counter for one core type stops while the task is on the other, and
// the kernel reports that just as it reports a shared counter. Scaling it to the task's whole time
// would invent events. So each task gets a timer for each CPU, and a counter is scaled only to the
// time that its task spent on the CPUs of its own type.
#include "collect/counters/counters.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/ioctl.h>

#define ATTACH_ATTEMPTS 8

static struct error *open_place(struct counters *counters, struct opening *opening,
                                struct perf_place place, bool for_uncore)
{
    for (size_t i = 0; i < opening->events->count; i++) {
        const struct event *event = &opening->events->items[i];
        opening->fds[i] = -1;
        if (event_is_uncore(event) != for_uncore || !event_runs_on(event, place.cpu))
            continue;
        OWNED(error) *failure = opening_open(opening, i, place);
        if (opening->fds[i] >= 0)
            vector_push(counters, {opening->fds[i], i, place});
        if (failure)
            return TAKE(failure);
    }
    return NULL;
}

static struct error *open_timers(struct counters *counters, const struct opening *opening,
                                 const struct numbers *cpus, pid_t tid)
{
    FOR_EACH (cpu, cpus) {
        struct perf_place place = {tid, *cpu};
        int fd = opening_open_timer(opening, place);
        if (fd >= 0)
            vector_push(counters, {fd, COUNTER_TIMER, place});
        else if (errno != ESRCH)
            return perf_explain(errno, "dummy", &(struct perf_event_attr){0}, place);
    }
    return NULL;
}

static struct error *open_task(struct counters *counters, struct opening *opening,
                               const struct scope *scope, pid_t tid)
{
    size_t first = counters->count;
    TRY(open_place(counters, opening, (struct perf_place){tid, -1}, false));
    size_t end = counters->count;
    for (size_t i = first; i < end && opening->events->hardware.core_type_count > 1; i++) {
        const struct pmu *pmu = opening->events->items[counters->items[i].event].pmu;
        if (!pmu || !pmu->is_core)
            continue;
        if (counters->count == end)
            TRY(open_timers(counters, opening, &scope->cpus, tid));
        counters->items[i].first_timer = end;
        counters->items[i].timer_count = counters->count - end;
    }
    return NULL;
}

static int compare_numbers(const void *a, const void *b)
{
    return COMPARE(*(const int *)a, *(const int *)b);
}

static bool has_new_threads(const struct scope *scope, struct numbers *known)
{
    CLEANUP(numbers_deinit) struct numbers now = {0};
    scope_threads(scope, &now);
    vector_sort(known, compare_numbers);
    FOR_EACH (tid, &now)
        if (!known->count ||
            !bsearch(tid, known->items, known->count, sizeof *tid, compare_numbers))
            return true;
    return false;
}

// A thread that starts meanwhile may or may not have inherited counters, and nothing tells which.
// To count it exactly once, start over.
static struct error *attach(struct counters *counters, struct opening *opening,
                            const struct scope *scope)
{
    for (int attempt = 0; attempt < ATTACH_ATTEMPTS; attempt++) {
        counters_deinit(counters);
        CLEANUP(numbers_deinit) struct numbers tids = {0};
        scope_threads(scope, &tids);
        FOR_EACH (tid, &tids)
            TRY(open_task(counters, opening, scope, *tid));
        if (!has_new_threads(scope, &tids))
            return NULL;
    }
    counters->may_miss_threads = true;
    return NULL;
}

static struct error *open_uncore(struct counters *counters, struct opening *opening)
{
    CLEANUP(numbers_deinit) struct numbers cpus = {0};
    FOR_EACH (event, opening->events)
        if (event_is_uncore(event) && !cpus.count)
            procfs_online_cpus(&cpus);
    FOR_EACH (cpu, &cpus)
        TRY(open_place(counters, opening, (struct perf_place){-1, *cpu}, true));
    return NULL;
}

struct error *counters_open(struct counters *counters, struct opening *opening,
                            const struct scope *scope, pid_t command)
{
    if (scope->kind == SCOPE_COMMAND)
        TRY(open_task(counters, opening, scope, command));
    else if (scope->kind == SCOPE_TASKS)
        TRY(attach(counters, opening, scope));
    else
        FOR_EACH (cpu, &scope->cpus)
            TRY(open_place(counters, opening, (struct perf_place){-1, *cpu, scope}, false));
    return open_uncore(counters, opening);
}

void counters_deinit(struct counters *counters)
{
    // Members go first: one that lost its leader would start to count alone.
    while (counters->count)
        close(counters->items[--counters->count].fd);
    vector_deinit(counters);
}

// Keeps nothing else open, such as a pipe whose end somebody waits for.
static _Noreturn void outlast_parent(struct numbers *kept, int parent)
{
    vector_push(kept, parent);
    vector_sort(kept, compare_numbers);
    int next = 0;
    FOR_EACH (fd, kept) {
        for (; next < *fd; next++)
            close(next);
        next++;
    }
    closefrom(next);
    _exit(read(parent, &(char){0}, 1) != 0);
}

void counters_close_in_background(struct counters *counters, const struct event_list *events)
{
    CLEANUP(numbers_deinit) struct numbers slow = {0};
    FOR_EACH (counter, counters) {
        if (counter->event != COUNTER_TIMER &&
            events->items[counter->event].attr.type == PERF_TYPE_TRACEPOINT) {
            ioctl(counter->fd, PERF_EVENT_IOC_DISABLE, 0);
            vector_push(&slow, counter->fd);
        }
    }
    int ends[2] = {-1, -1};
    if (slow.count && pipe2(ends, O_CLOEXEC) == 0 && fork() == 0)
        outlast_parent(&slow, ends[0]);
    counters_deinit(counters);
    close_at(&ends[0]);
    close_at(&ends[1]);
}

void counters_start(const struct counters *counters, const struct opening *opening)
{
    FOR_EACH (counter, counters) {
        bool leads = counter->event == COUNTER_TIMER ||
                     opening->events->items[counter->event].leader == counter->event;
        if (leads && (counter->place.tid == -1 || !opening->waits_for_exec))
            ioctl(counter->fd, PERF_EVENT_IOC_ENABLE, 0);
    }
}

static void read_counter(struct counter *counter)
{
    struct reading now, before = counter->total;
    // A pinned event that found no counter has nothing to read: it was wanted, and did not run.
    if (read(counter->fd, &now, sizeof now) != sizeof now) {
        counter->change = (struct reading){.enabled = 1};
        return;
    }
    counter->total = now;
    counter->change = (struct reading){now.value - before.value, now.enabled - before.enabled,
                                       now.running - before.running};
}

static uint64_t time_on(const struct pmu *pmu, const struct counter *timers, size_t count)
{
    uint64_t time = 0;
    for (size_t i = 0; i < count; i++)
        time += pmu_covers(pmu, timers[i].place.cpu) ? timers[i].change.running : 0;
    return time;
}

void counters_read(struct counters *counters, const struct event_list *events)
{
    FOR_EACH (counter, counters)
        read_counter(counter);
    FOR_EACH (counter, counters)
        if (counter->timer_count)
            counter->change.enabled =
                time_on(events->items[counter->event].pmu, &counters->items[counter->first_timer],
                        counter->timer_count);
}
