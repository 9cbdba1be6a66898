#include "collect/counters/opening.h"

#include <errno.h>

#include "collect/counters/generic.h"

void opening_init(struct opening *opening, struct event_list *events, bool waits_for_exec)
{
    *opening =
        (struct opening){events, waits_for_exec, NEW_ARRAY(struct event_outcome, events->count),
                         NEW_ARRAY(int, events->count)};
    for (size_t i = 0; i < events->count; i++)
        if (events->items[i].attr.type == EVENT_TYPE_TIME)
            opening->outcomes[i].obstacle = COUNT_NOT_SUPPORTED;
}

void opening_deinit(struct opening *opening)
{
    free(TAKE(opening->outcomes));
    free(TAKE(opening->fds));
}

static int open_counter(const struct opening *opening, struct perf_event_attr attr,
                        struct perf_place place, int leader)
{
    attr.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    attr.sample_period = attr.freq = attr.precise_ip = 0;
    attr.inherit = place.tid != -1;
    // Members count whenever their leader does.
    attr.disabled = leader < 0;
    attr.enable_on_exec = leader < 0 && place.tid != -1 && opening->waits_for_exec;
    return perf_open(&attr, place, leader);
}

int opening_open_timer(const struct opening *opening, struct perf_place place)
{
    struct perf_event_attr attr = {
        .type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_DUMMY, .exclude_kernel = true};
    return open_counter(opening, attr, place, -1);
}

static bool means_unsupported(int failure)
{
    return failure == ENOENT || failure == ENODEV || failure == ENXIO || failure == EOPNOTSUPP ||
           failure == EINVAL;
}

static struct perf_event_attr without_kernel(struct perf_event_attr attr)
{
    attr.exclude_kernel = attr.exclude_hv = true;
    return attr;
}

bool event_is_unsupported(const struct event *event)
{
    struct perf_event_attr attr = without_kernel(event->attr);
    attr.disabled = true;
    AUTO_CLOSE int fd = perf_open(&attr, (struct perf_place){.tid = 0, .cpu = -1}, -1);
    return fd < 0 && means_unsupported(errno);
}

static bool is_software(const struct event *event, uint64_t config)
{
    return event->attr.type == PERF_TYPE_SOFTWARE && event->attr.config == config;
}

// What happens only in the kernel would read as a false zero, and only cores can tell the levels.
static bool can_leave_out_kernel(const struct event *event)
{
    return !event->names_levels && (!event->pmu || event->pmu->is_core) &&
           event->attr.type != PERF_TYPE_TRACEPOINT &&
           !is_software(event, PERF_COUNT_SW_CONTEXT_SWITCHES) &&
           !is_software(event, PERF_COUNT_SW_CPU_MIGRATIONS) &&
           !is_software(event, PERF_COUNT_SW_CGROUP_SWITCHES);
}

// If the leader cannot be counted, the first member that can takes its place.
static int leader_fd(struct opening *opening, size_t index)
{
    struct event *events = opening->events->items;
    size_t leader = events[index].leader;
    if (leader != index && opening->outcomes[leader].obstacle)
        for (size_t i = index; i < opening->events->count && events[i].leader == leader; i++)
            events[i].leader = index;
    return events[index].leader == index ? -1 : opening->fds[leader];
}

static struct error *explain(int failure, const struct event *event, struct perf_place place)
{
    if (event->attr.type == PERF_TYPE_BREAKPOINT && failure == ENOSPC)
        return error_create("no breakpoint is left for %s; most CPUs have four", event->name);
    if (event->attr.type == PERF_TYPE_BREAKPOINT && failure == EINVAL)
        return error_create("the CPU cannot watch %s: the address must be aligned to the length, "
                            "and x86 cannot watch reads alone",
                            event->name);
    return perf_explain(failure, event->name, &event->attr, place);
}

// Returns 0, or the errno.
static int try_open(struct opening *opening, size_t index, struct perf_place place, int leader)
{
    opening->fds[index] = open_counter(opening, opening->events->items[index].attr, place, leader);
    return opening->fds[index] < 0 ? errno : 0;
}

static int step_down(struct opening *opening, size_t index, struct perf_place place, int refusal)
{
    struct event *event = &opening->events->items[index];
    if (!can_leave_out_kernel(event))
        return refusal;
    event->attr = without_kernel(event->attr);
    // The clocks run at every level, whatever they are told.
    opening->outcomes[index].is_user_only = !is_software(event, PERF_COUNT_SW_TASK_CLOCK) &&
                                            !is_software(event, PERF_COUNT_SW_CPU_CLOCK);
    return try_open(opening, index, place, leader_fd(opening, index));
}

static struct error *settle(struct opening *opening, size_t index, struct perf_place place,
                            int failure)
{
    struct event *event = &opening->events->items[index];
    if (perf_is_refusal(failure))
        failure = step_down(opening, index, place, failure);
    if (failure == EINVAL && event->leader != index &&
        !(failure = try_open(opening, index, place, -1))) {
        event->leader = index;
        if (!event->weak_group)
            return error_create("%s does not fit in its group, which needs more counters than "
                                "there are; split the group, or let sonde do so with {...}:W",
                                event->name);
    }
    if (perf_is_refusal(failure) && !opening->first_refusal.failure)
        opening->first_refusal = (struct refusal){failure, event, place};
    if (perf_is_refusal(failure))
        opening->outcomes[index].obstacle = COUNT_NOT_PERMITTED;
    else if (means_unsupported(failure) &&
             (failure != EINVAL || event->attr.type != PERF_TYPE_BREAKPOINT))
        opening->outcomes[index].obstacle = COUNT_NOT_SUPPORTED;
    else if (failure && failure != ESRCH)
        return explain(failure, event, place);
    return NULL;
}

struct error *opening_open(struct opening *opening, size_t index, struct perf_place place)
{
    struct event_outcome *outcome = &opening->outcomes[index];
    const struct event *event = &opening->events->items[index];
    opening->fds[index] = -1;
    if (outcome->obstacle)
        return NULL;
    int failure = try_open(opening, index, place, leader_fd(opening, index));
    if (failure && failure != ESRCH)
        TRY(outcome->is_settled ? explain(failure, event, place)
                                : settle(opening, index, place, failure));
    outcome->is_settled |= opening->fds[index] >= 0;
    return NULL;
}

struct error *opening_explain_refusal(const struct opening *opening)
{
    const struct refusal *first = &opening->first_refusal;
    return first->failure ? explain(first->failure, first->event, first->place) : NULL;
}
