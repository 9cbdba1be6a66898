// Decides which events a recording needs.
#include <inttypes.h>

#include "collect/counters/generic.h"
#include "collect/counters/tracefs.h"
#include "collect/perf_open.h"
#include "collect/sample/channels.h"

#define WAKE_UP_TRACEPOINT "sched:sched_waking"
#define SWITCH_STACKS_A_SECOND 500

static void ask_for_stacks(struct perf_event_attr *attributes)
{
    attributes->sample_type |=
        PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
    attributes->exclude_callchain_user = 1;
    attributes->sample_regs_user = RECORD_REGISTER_MASK;
    attributes->sample_stack_user = RECORD_MAX_STACK;
}

static void set_frequency(struct perf_event_attr *attributes, uint64_t frequency)
{
    attributes->freq = 1;
    attributes->sample_freq = frequency;
}

static void add_channel(struct channels *channels, struct channel channel)
{
    struct perf_event_attr *attributes = &channel.attributes;
    rings_prepare_event(attributes);
    // Asked for its period, a software event with a fixed one reports every single occurrence.
    if (attributes->freq)
        attributes->sample_type |= PERF_SAMPLE_PERIOD;
    attributes->read_format = channel.purpose == CHANNEL_SAMPLES ? PERF_FORMAT_LOST : 0;
    attributes->disabled = 1;
    vector_push(channels, channel);
}

static struct perf_event_attr software_event(uint64_t config, bool user_only)
{
    return (struct perf_event_attr){.type = PERF_TYPE_SOFTWARE,
                                    .config = config,
                                    .exclude_kernel = user_only,
                                    .exclude_hv = user_only};
}

static void add_task_channel(struct channels *channels)
{
    struct perf_event_attr attributes = software_event(PERF_COUNT_SW_DUMMY, true);
    attributes.mmap = attributes.mmap2 = attributes.build_id = 1;
    attributes.comm = attributes.comm_exec = attributes.task = 1;
    add_channel(channels, (struct channel){CHANNEL_TASKS, "for mappings", attributes});
}

static struct error *check_frequency(uint64_t frequency)
{
    int64_t most = file_read_number("/proc/sys/kernel/perf_event_max_sample_rate", INT64_MAX);
    if (frequency <= (uint64_t)most)
        return NULL;
    return error_create("the kernel allows at most %" PRId64 " samples a second "
                        "(kernel.perf_event_max_sample_rate); use -F %" PRId64 " or less",
                        most, most);
}

static struct error *add_sample_channel(struct channels *channels, const char *name,
                                        struct perf_event_attr attributes,
                                        const struct event *event)
{
    const struct sampling_options *options = &channels->sampling->options;
    if (event && (attributes.type == EVENT_TYPE_TIME || event_is_uncore(event)))
        return error_create("%s can be counted, with `sonde stat`, but not sampled", name);
    // As in perf: every hit of a tracepoint or a breakpoint, unless a rate was given.
    bool is_rare =
        attributes.type == PERF_TYPE_TRACEPOINT || attributes.type == PERF_TYPE_BREAKPOINT;
    if (!attributes.sample_period && (options->period || (is_rare && !options->frequency)))
        attributes.sample_period = MAX(options->period, 1);
    else if (!attributes.sample_period)
        set_frequency(&attributes, sampling_frequency(options));
    if (attributes.freq)
        TRY(check_frequency(attributes.sample_freq));
    // An idle CPU is of interest only where CPUs are the subject.
    attributes.exclude_idle |=
        event_is_clock(&attributes) && channels->sampling->scope->kind != SCOPE_CPUS;
    ask_for_stacks(&attributes);
    add_channel(channels, (struct channel){CHANNEL_SAMPLES, name, attributes, event});
    return NULL;
}

static struct error *add_sample_channels(struct channels *channels)
{
    const struct sampling_options *options = &channels->sampling->options;
    for (size_t i = 0; i < options->event_count; i++)
        TRY(event_list_parse(&channels->events, options->events[i]));
    FOR_EACH (event, &channels->events)
        TRY(add_sample_channel(channels, event->name, event->attr, event));
    if (options->event_count)
        return NULL;
    return add_sample_channel(channels, "cpu-clock", software_event(PERF_COUNT_SW_CPU_CLOCK, false),
                              NULL);
}

static struct error *add_wake_up_channels(struct channels *channels)
{
    AUTO_CLOSE int tracefs = -1;
    struct perf_event_attr each = {
        .type = PERF_TYPE_TRACEPOINT, .sample_period = 1, .sample_type = PERF_SAMPLE_RAW};
    struct tracepoint_field flags, tid;
    TRY(tracefs_open(NULL, &tracefs));
    TRY(tracefs_id(tracefs, WAKE_UP_TRACEPOINT, &each.config));
    TRY(tracefs_field(tracefs, WAKE_UP_TRACEPOINT, "common_flags", &flags));
    TRY(tracefs_field(tracefs, WAKE_UP_TRACEPOINT, "pid", &tid));
    channels->wake_up_layout = (struct wake_up_layout){flags.offset, tid.offset};
    struct perf_event_attr some = each;
    ask_for_stacks(&some);
    add_channel(channels,
                (struct channel){CHANNEL_WAKE_UPS, WAKE_UP_TRACEPOINT, each, .is_optional = true});
    add_channel(channels, (struct channel){CHANNEL_WAKER_STACKS, WAKE_UP_TRACEPOINT, some,
                                           .is_optional = true, .is_paced = true});
    return NULL;
}

static void add_off_cpu_channels(struct channels *channels)
{
    struct perf_event_attr each = software_event(PERF_COUNT_SW_DUMMY, true);
    each.context_switch = 1;
    add_channel(channels, (struct channel){CHANNEL_SWITCHES, "for context switches", each});
    struct perf_event_attr some = software_event(PERF_COUNT_SW_CONTEXT_SWITCHES, false);
    some.sample_period = 1;
    // A new period does not reach the events that tasks have inherited.
    if (!channels->per_cpu)
        set_frequency(&some, SWITCH_STACKS_A_SECOND);
    some.exclude_idle = 1;
    ask_for_stacks(&some);
    add_channel(channels, (struct channel){CHANNEL_SWITCH_STACKS, "context-switches", some,
                                           .is_optional = true, .is_paced = channels->per_cpu});
    // The tracepoint's numbers are those of the first PID namespace.
    if (channels->per_cpu && procfs_is_first_pid_namespace())
        error_destroy(add_wake_up_channels(channels));
}

static bool prefers_whole_cpus(const struct channels *channels)
{
    const struct sampling *sampling = channels->sampling;
    if (sampling->scope->kind == SCOPE_CPUS)
        return true;
    // Other events would share their periods with tasks that are not observed.
    FOR_EACH (channel, channels)
        if (channel->purpose == CHANNEL_SAMPLES && !event_is_clock(&channel->attributes))
            return false;
    struct perf_event_attr probe = software_event(PERF_COUNT_SW_DUMMY, false);
    probe.disabled = 1;
    AUTO_CLOSE int fd =
        sampling->options.per_thread
            ? -1
            : perf_open(&probe, (struct perf_place){-1, sampling->scope->cpus.items[0]}, -1);
    return fd >= 0;
}

struct error *channels_init(struct channels *channels, struct sampling *sampling)
{
    *channels = (struct channels){.sampling = sampling};
    add_task_channel(channels);
    TRY(add_sample_channels(channels));
    channels->per_cpu = prefers_whole_cpus(channels);
    if (sampling->options.blocked)
        add_off_cpu_channels(channels);
    return NULL;
}
