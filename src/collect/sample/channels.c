#include "collect/sample/channels.h"

#include <errno.h>
#include <sys/ioctl.h>

#include "base/clock.h"
#include "collect/perf_open.h"

// Threads that start meanwhile inherit from those that are done, so a few rounds leave none out.
#define MAX_ATTACH_ROUNDS 8

void channels_deinit(struct channels *channels)
{
    FOR_EACH (channel, channels) {
        FOR_EACH (fd, &channel->fds)
            close(*fd);
        numbers_deinit(&channel->fds);
    }
    vector_deinit(channels);
    id_map_deinit(&channels->by_id);
    event_list_deinit(&channels->events);
}

// Gives up one part of the request. False if there is nothing left to give up.
static bool step_down(struct channel *channel, int failure)
{
    struct perf_event_attr *attributes = &channel->attributes;
    const struct event *event = channel->event;
    if (failure == EINVAL && attributes->build_id) { // before Linux 5.12
        attributes->build_id = 0;
        return true;
    }
    if (failure == EINVAL && attributes->read_format) { // before Linux 6.0
        attributes->read_format = 0;
        return true;
    }
    if (event && event->most_precise && attributes->precise_ip && !perf_is_refusal(failure)) {
        attributes->precise_ip--;
        return true;
    }
    if (!perf_is_refusal(failure) || channel->purpose != CHANNEL_SAMPLES)
        return false;
    // Without the kernel's half, an event that occurs only there would seem never to occur.
    bool is_only_in_kernel = attributes->type == PERF_TYPE_TRACEPOINT ||
                             (attributes->type == PERF_TYPE_SOFTWARE &&
                              (attributes->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
                               attributes->config == PERF_COUNT_SW_CPU_MIGRATIONS));
    if (!attributes->exclude_kernel && (is_only_in_kernel || (event && event->names_levels)))
        return false;
    if (attributes->exclude_kernel && !(attributes->sample_type & PERF_SAMPLE_CALLCHAIN))
        return false;
    attributes->exclude_kernel = attributes->exclude_hv = 1;
    attributes->sample_type &= ~(uint64_t)PERF_SAMPLE_CALLCHAIN;
    return true;
}

static struct error *open_at(struct channels *channels, struct channel *channel,
                             struct perf_place place, const struct ring *ring)
{
    int fd;
    while ((fd = perf_open(&channel->attributes, place, -1)) < 0) {
        int failure = errno;
        if (channel->is_settled || !step_down(channel, failure))
            return perf_explain(failure, channel->name, &channel->attributes, place);
    }
    channel->is_settled = true;
    vector_push(&channel->fds, fd);
    uint64_t id;
    if (ioctl(fd, PERF_EVENT_IOC_ID, &id) != 0 ||
        ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, ring->fd) != 0)
        return error_from_errno("cannot connect the event %s to its buffer", channel->name);
    id_map_put(&channels->by_id, id, channel);
    if (!channel->attributes.enable_on_exec)
        ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
    return NULL;
}

static struct error *open_on_cpus(struct channels *channels, struct channel *channel, pid_t tid,
                                  const struct rings *rings)
{
    const struct scope *scope = channels->sampling->scope;
    // A task may map its code on one CPU, or in one cgroup, and then run it in another.
    bool is_everywhere = channel->purpose == CHANNEL_TASKS;
    enum ring_role role = is_everywhere       ? RING_TASKS
                          : channel->is_paced ? RING_EXTRAS
                                              : RING_SAMPLES;
    FOR_EACH (ring, rings) {
        if (ring->role != role || (!is_everywhere && !numbers_contain(&scope->cpus, ring->cpu)) ||
            (channel->event && !event_runs_on(channel->event, ring->cpu)))
            continue;
        TRY(open_at(channels, channel,
                    (struct perf_place){tid, ring->cpu, is_everywhere ? NULL : scope}, ring));
    }
    return NULL;
}

// `tid` is -1 for whole CPUs.
static struct error *open_on_task(struct channels *channels, pid_t tid, bool only_tasks,
                                  const struct rings *rings)
{
    FOR_EACH (channel, channels) {
        if (channel->is_dropped || (only_tasks && channel->purpose != CHANNEL_TASKS))
            continue;
        channel->attributes.inherit = tid != -1;
        channel->attributes.enable_on_exec =
            tid != -1 && channels->sampling->scope->kind == SCOPE_COMMAND;
        OWNED(error) *error = open_on_cpus(channels, channel, tid, rings);
        if (error && error->code == ESRCH)
            return NULL;
        if (error && (!channel->is_optional || channel->is_settled))
            return TAKE(error);
        channel->is_dropped = error;
    }
    return NULL;
}

// `done` holds the TIDs that have their events.
static struct error *open_on_new_threads(struct channels *channels, const struct numbers *tids,
                                         bool only_tasks, struct id_map *done,
                                         const struct rings *rings)
{
    FOR_EACH (tid, tids) {
        if (id_map_get(done, *tid))
            continue;
        id_map_put(done, *tid, done);
        TRY(open_on_task(channels, *tid, only_tasks, rings));
    }
    return NULL;
}

static struct error *attach_to_threads(struct channels *channels, const struct rings *rings)
{
    const struct scope *scope = channels->sampling->scope;
    CLEANUP(id_map_deinit) struct id_map done = {0};
    CLEANUP(numbers_deinit) struct numbers tids = {0};
    channels->may_overlap = true;
    for (size_t round = 0, before = SIZE_MAX; round < MAX_ATTACH_ROUNDS && done.count != before;
         round++) {
        before = done.count;
        tids.count = 0;
        scope_threads(scope, &tids);
        TRY(open_on_new_threads(channels, &tids, false, &done, rings));
    }
    // A chosen thread runs code that its siblings map.
    tids.count = 0;
    FOR_EACH (tid, &scope->tids)
        procfs_threads(*tid, &tids);
    return open_on_new_threads(channels, &tids, true, &done, rings);
}

struct error *channels_open(struct channels *channels, const struct rings *rings)
{
    const struct sampling *sampling = channels->sampling;
    if (channels->per_cpu)
        return open_on_task(channels, -1, false, rings);
    if (sampling->scope->kind == SCOPE_COMMAND)
        return open_on_task(channels, sampling->target->pid, false, rings);
    return attach_to_threads(channels, rings);
}

void channels_stop(const struct channels *channels)
{
    FOR_EACH (channel, channels)
        FOR_EACH (fd, &channel->fds)
            ioctl(*fd, PERF_EVENT_IOC_DISABLE, 0);
}

void channels_report_switches(const struct channels *channels, bool is_wanted)
{
    FOR_EACH (channel, channels)
        if (channel->purpose >= CHANNEL_SWITCHES)
            FOR_EACH (fd, &channel->fds)
                ioctl(*fd, is_wanted ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

struct channel *channels_find(const struct channels *channels, enum channel_purpose purpose)
{
    FOR_EACH (channel, channels)
        if (channel->purpose == purpose && channel->fds.count)
            return channel;
    return NULL;
}

uint64_t channel_clock_period(const struct channel *clock)
{
    uint64_t rate = clock->attributes.sample_period;
    return clock->attributes.freq ? SECOND / rate : rate;
}

struct channel_totals channel_totals(const struct channel *channel)
{
    struct channel_totals totals = {0};
    FOR_EACH (fd, &channel->fds) {
        struct channel_totals part = {0};
        if (read(*fd, &part, sizeof part) > 0)
            totals = (struct channel_totals){totals.count + part.count, totals.lost + part.lost};
    }
    return totals;
}
