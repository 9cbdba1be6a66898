#include "collect/sample/perf_sampler.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/text.h"
#include "collect/perf_open.h"
#include "collect/sample/flood.h"
#include "collect/sample/perf_stream.h"

// A ring should last this long, should sonde not get to run.
#define RING_DURATION (64 * MILLISECOND)
#define RING_MAX_SIZE (32 * MIB)
#define RINGS_MAX_TOTAL (256 * MIB)

// The first samples of a task show whether its stack needs care, so they are fetched soon.
#define SHORTEST_INTERVAL (2 * MILLISECOND)
#define ATTENTIVE_INTERVAL (4 * MILLISECOND)
#define DEAF_INTERVAL (8 * MILLISECOND)
#define LONGEST_INTERVAL (32 * MILLISECOND)

struct perf_sampler {
    struct sampler base;
    struct sampling *sampling;
    struct channels channels;
    struct rings rings;
    struct perf_stream stream;
    struct flood flood;
    uint64_t interval, deaf_until;
};

static size_t wanted_ring_size(const struct channels *channels, size_t cpu_count)
{
    uint64_t rate = 0;
    FOR_EACH (channel, channels) {
        const struct perf_event_attr *attributes = &channel->attributes;
        if (channel->purpose == CHANNEL_SAMPLES)
            rate += attributes->freq ? attributes->sample_freq : UINT16_MAX;
    }
    size_t size = MIB;
    while (size < RING_MAX_SIZE && 2 * size * cpu_count <= RINGS_MAX_TOTAL &&
           size / RECORD_MAX_SIZE < rate * RING_DURATION / SECOND)
        size *= 2;
    return size;
}

static struct error *create(struct sampling *sampling, struct sampler **result)
{
    struct perf_sampler *sampler = NEW(struct perf_sampler);
    *result = &sampler->base;
    sampler->base.methods = &perf_sampler_methods;
    sampler->sampling = sampling;
    TRY(channels_init(&sampler->channels, sampling));
    CLEANUP(numbers_deinit) struct numbers cpus = {0};
    procfs_online_cpus(&cpus);
    TRY(rings_init(&sampler->rings, &cpus, wanted_ring_size(&sampler->channels, cpus.count),
                   sampling->options.blocked && sampler->channels.per_cpu));
    sampler->base.fd = sampler->rings.any_ready;
    return NULL;
}

static void destroy(struct sampler *base)
{
    struct perf_sampler *sampler = (struct perf_sampler *)base;
    flood_deinit(&sampler->flood);
    perf_stream_deinit(&sampler->stream);
    channels_deinit(&sampler->channels);
    rings_deinit(&sampler->rings);
    free(sampler);
}

static void define_metrics(struct channels *channels, struct buffer *method)
{
    struct profile *profile = channels->sampling->machine->profile;
    const struct channel *previous = NULL;
    FOR_EACH (channel, channels) {
        if (channel->purpose != CHANNEL_SAMPLES)
            continue;
        // On a hybrid CPU, one event has a channel for each type of core.
        if (previous && previous->event->origin == channel->event->origin) {
            channel->metrics = previous->metrics;
            continue;
        }
        const struct perf_event_attr *attributes = &channel->attributes;
        channel->metrics = replay_event_metrics(profile, attributes, channel->name, !previous);
        buffer_format(method, attributes->freq ? "%s%s at %" PRIu64 " Hz" : "%s%s every %" PRIu64,
                      previous ? ", " : "", channel->name, (uint64_t)attributes->sample_period);
        previous = channel;
    }
}

static void describe(struct channels *channels)
{
    struct profile *profile = channels->sampling->machine->profile;
    CLEANUP(buffer_deinit) struct buffer method = {0};
    define_metrics(channels, &method);
    const struct channel *first = channels_find(channels, CHANNEL_SAMPLES);
    if (first && first->attributes.exclude_kernel &&
        !(first->event && first->event->names_levels)) {
        buffer_add_string(&method, ", " METHOD_USER_SPACE_ONLY);
        AUTO_FREE char *remedy = perf_remedy(1);
        profile_add_note(profile, "this user may not sample the kernel, so its share has no stacks",
                         remedy);
    }
    profile_set_text(profile, PROPERTY_METHOD, buffer_string(&method));
}

static void learn_tasks(struct perf_sampler *sampler)
{
    struct sampling *sampling = sampler->sampling;
    if (sampling->scope->kind == SCOPE_COMMAND) {
        machine_exec(sampling->machine, sampling->target->pid,
                     path_base_name(sampling->target->path));
        sampler->stream.awaited_exec = sampling->target->pid;
    }
    CLEANUP(numbers_deinit) struct numbers tids = {0};
    scope_threads(sampling->scope, &tids);
    FOR_EACH (tid, &tids) {
        int64_t pid = procfs_status_number(*tid, "Tgid");
        if (pid < 0)
            continue;
        struct thread *thread = machine_thread(sampling->machine, (pid_t)pid, *tid);
        if (sampling->options.blocked && procfs_is_asleep(*tid))
            off_cpu_leave(&sampler->stream.off_cpu, thread, clock_now(), false);
    }
}

static struct error *attach(struct sampler *base)
{
    struct perf_sampler *sampler = (struct perf_sampler *)base;
    perf_stream_init(&sampler->stream, &sampler->channels, sampler->rings.is_shrunk);
    flood_init(&sampler->flood, &sampler->channels, &sampler->stream.off_cpu);
    TRY(channels_open(&sampler->channels, &sampler->rings));
    describe(&sampler->channels);
    // Only now, so that whatever changes after this look is among the events.
    learn_tasks(sampler);
    return NULL;
}

// A mapping should wake sonde while its file is still there. But on a machine that starts many
// other processes, sonde would hardly sleep: there it looks at short intervals instead.
static void choose_wake_ups(struct perf_sampler *sampler, uint64_t now)
{
    const struct perf_stream *stream = &sampler->stream;
    if (stream->met_new_task || stream->met_own_mapping)
        sampler->deaf_until = 0;
    else if (stream->met_foreign_event)
        sampler->deaf_until = now + DEAF_INTERVAL;
    bool is_deaf = now < sampler->deaf_until;
    sampler->base.fd = is_deaf ? sampler->rings.samples_ready : sampler->rings.any_ready;
    if (is_deaf)
        sampler->interval = MIN(sampler->interval, DEAF_INTERVAL);
}

static uint64_t drain(struct sampler *base)
{
    struct perf_sampler *sampler = (struct perf_sampler *)base;
    struct perf_stream *stream = &sampler->stream;
    uint64_t start = clock_now();
    flood_decide(&sampler->flood, start);
    rings_drain(&sampler->rings, perf_stream_take, stream);
    uint64_t next_look = flood_look(&sampler->flood, stream->met_new_task);
    if (stream->loss_time)
        perf_stream_count_losses(stream, stream->loss_time);
    sampler->interval = stream->met_new_task || !sampler->interval
                            ? SHORTEST_INTERVAL
                            : MIN(sampler->interval * 3 / 2, LONGEST_INTERVAL);
    choose_wake_ups(sampler, start);
    stream->met_new_task = stream->met_own_mapping = stream->met_foreign_event = false;
    pacing_adjust(&stream->pacing, &sampler->channels, start);
    bool has_deep_stacks = deep_stacks_prepare(&stream->deep_stacks);
    bool has_sleepers =
        sampler->sampling->options.blocked && off_cpu_inspect(&stream->off_cpu, start);
    if (has_deep_stacks || has_sleepers)
        sampler->interval = MIN(sampler->interval, ATTENTIVE_INTERVAL);
    // Uneven, so that the looks at sleeping threads do not fall into step with the program.
    return MIN(sampler->interval / 2 + hash_mix(start) % sampler->interval, next_look);
}

static void set_paused(struct sampler *base, bool is_paused)
{
    struct perf_sampler *sampler = (struct perf_sampler *)base;
    uint64_t now = clock_now();
    drain(base);
    perf_stream_set_paused(&sampler->stream, is_paused, now);
}

// Each task that inherits an event starts its period anew, so short ones get too few samples. A
// user-only event does not see the kernel, and samples get lost. The event's count, or the
// target's usage, has it all.
static void add_shortfall(struct perf_sampler *sampler)
{
    const struct perf_stream *stream = &sampler->stream;
    struct sampling *sampling = sampler->sampling;
    const struct channel *clock = channels_find(&sampler->channels, CHANNEL_SAMPLES);
    if (sampler->channels.per_cpu || !clock || !event_is_clock(&clock->attributes) ||
        (clock->event && clock->event->names_levels))
        return;
    uint64_t count = channel_totals(clock).count;
    uint64_t counted = count - MIN(stream->repeated_cpu_time, count);
    sampling_add_unsampled(sampling, MAX(counted, sampling_target_cpu_time(sampling)));
}

static void finish(struct sampler *base)
{
    struct perf_sampler *sampler = (struct perf_sampler *)base;
    uint64_t end = clock_now();
    channels_stop(&sampler->channels);
    rings_drain(&sampler->rings, perf_stream_take, &sampler->stream);
    if (perf_stream_count_losses(&sampler->stream, end))
        off_cpu_doubt(&sampler->stream.off_cpu);
    off_cpu_settle(&sampler->stream.off_cpu, end);
    add_shortfall(sampler);
}

const struct sampler_methods perf_sampler_methods = {create,     attach, drain,
                                                     set_paused, finish, destroy};
