#include "formats/perf_data_samples.h"

#include <inttypes.h>
#include <stdio.h>

#define LOSS_REMEDY "give perf a larger buffer with -m, or a lower rate with -F"
#define LOST_TO_FILTER (1 << 15) // dropped on purpose, by a BPF filter
// perf gives the totals of --off-cpu times from here on, to have them come last.
#define TIME_OF_SUMMARIES (~0ULL << 32)
#define NAME_SIZE 48

void data_samples_deinit(struct data_samples *samples)
{
    script_events_deinit(&samples->events);
    table_deinit(&samples->last_counts);
}

// A file that is cut short has lost its events' names.
static const char *name_of(const struct perf_event *event, char room[static NAME_SIZE])
{
    const struct perf_event_attr *attributes = &event->attributes;
    if (event->name)
        return event->name;
    if (event_is_clock(attributes))
        return attributes->config == PERF_COUNT_SW_CPU_CLOCK ? "cpu-clock" : "task-clock";
    if (attributes->type == PERF_TYPE_HARDWARE &&
        (uint32_t)attributes->config == PERF_COUNT_HW_CPU_CYCLES)
        return "cycles";
    snprintf(room, NAME_SIZE, "event-%" PRIu32 "-%#llx", attributes->type, attributes->config);
    return room;
}

static struct error *weigh(struct data_samples *samples, const struct perf_event *event,
                           uint64_t period, struct weight weights[2], uint32_t *count)
{
    char room[NAME_SIZE];
    struct script_occurrence occurrence = {slice_of(name_of(event, room)), period,
                                           event->attributes.type == PERF_TYPE_TRACEPOINT};
    return script_events_weigh(&samples->events, samples->machine->profile, occurrence, weights,
                               count);
}

static bool is_dummy(const struct perf_event *event)
{
    return event->attributes.type == PERF_TYPE_SOFTWARE &&
           event->attributes.config == PERF_COUNT_SW_DUMMY;
}

// The default is the event that was asked for first, whichever happens to be sampled first.
static struct error *choose_main_event(struct data_samples *samples, const struct perf_event *event)
{
    for (size_t i = samples->layout->events.count; i-- > 0;)
        if (!is_dummy(samples->layout->events.items[i]))
            event = samples->layout->events.items[i];
    samples->main_event = event;
    return weigh(samples, event, 1, (struct weight[2]){0}, &(uint32_t){0});
}

static struct error *add_fact(struct data_samples *samples, struct fact fact,
                              const struct perf_event *event, uint64_t period)
{
    struct weight weights[2];
    TRY(weigh(samples, event, period, weights, &fact.weight_count));
    fact.weights = weights;
    profile_add(samples->machine->profile, &fact);
    samples->has_main_samples |= fact.weight_count == 2;
    if (!samples->first_sampled)
        samples->first_sampled = weights->metric;
    return NULL;
}

// With `-e '{a,b}:S'` a sample has each member's count so far, in place of a period.
static struct error *add_counts(struct data_samples *samples, struct fact fact,
                                const struct record_sample *sample, uint64_t read_format)
{
    struct record_count count;
    for (size_t i = 0; record_count(sample, read_format, i, &count); i++) {
        const struct perf_event *member = id_map_get(&samples->layout->events_by_id, count.id);
        if (!member)
            continue;
        uint32_t row = table_intern_by(&samples->last_counts, id, {count.id});
        uint64_t before = samples->last_counts.items[row].value;
        samples->last_counts.items[row].value = count.value;
        if (count.value > before)
            TRY(add_fact(samples, fact, member, count.value - before));
    }
    return NULL;
}

static uint64_t note_time(struct data_samples *samples, uint64_t time)
{
    if (time >= TIME_OF_SUMMARIES)
        return samples->last_time;
    samples->first_time = samples->first_time ? MIN(samples->first_time, time) : time;
    samples->last_time = MAX(samples->last_time, time);
    return time;
}

struct error *data_samples_add(struct data_samples *samples, const struct perf_event *event,
                               struct record record)
{
    struct machine *machine = samples->machine;
    const struct perf_event_attr *attributes = &event->attributes;
    if (!samples->main_event)
        TRY(choose_main_event(samples, event));
    struct thread *thread = machine_thread(machine, record.pid, record.tid);
    struct fact fact = {FACT_SAMPLE, machine_track(machine, thread),
                        note_time(samples, record.time)};
    fact.stack =
        recorded_stack(&samples->stacks, machine, thread, samples->layout, attributes, &record);
    return record.sample.counts.size && attributes->read_format & PERF_FORMAT_ID
               ? add_counts(samples, fact, &record.sample, attributes->read_format)
               : add_fact(samples, fact, event, record.sample.period);
}

static void add_loss(struct data_samples *samples, uint64_t time, uint64_t count)
{
    if (count)
        replay_add_loss(samples->machine->profile, time, count, LOSS_BY_FULL_BUFFER, LOSS_REMEDY);
}

// Since Linux 6.0, perf ends a file with each event's own count of the losses that the kernel has
// mostly reported already. Those records have no time.
void data_samples_add_loss(struct data_samples *samples, const struct record *record)
{
    uint64_t count = MIN(record->lost, UINT32_MAX);
    bool is_of_samples = record->type == PERF_RECORD_LOST_SAMPLES;
    if (is_of_samples && record->misc & LOST_TO_FILTER)
        return;
    if (is_of_samples && !record->time) {
        samples->lost_by_perfs_count += count;
        return;
    }
    samples->lost += is_of_samples ? 0 : count;
    add_loss(samples, record->time ? note_time(samples, record->time) : samples->last_time, count);
}

static void describe_method(const struct perf_event *event, struct profile *profile)
{
    const struct perf_event_attr *attributes = &event->attributes;
    char room[NAME_SIZE];
    AUTO_FREE char *method =
        string_format(attributes->freq ? "perf's %s at %llu Hz" : "perf's %s every %llu",
                      name_of(event, room), attributes->sample_period);
    profile_set_text(profile, PROPERTY_METHOD, method);
}

void data_samples_finish(struct data_samples *samples)
{
    struct profile *profile = samples->machine->profile;
    if (samples->lost_by_perfs_count > samples->lost)
        add_loss(samples, samples->last_time, samples->lost_by_perfs_count - samples->lost);
    recorded_stacks_explain(&samples->stacks, profile);
    if (samples->has_main_samples) {
        describe_method(samples->main_event, profile);
    } else {
        const char *name =
            profile_text(profile, profile->metrics.items[samples->first_sampled].name);
        profile_set_text(profile, PROPERTY_DEFAULT_METRIC, name);
        profile_set_text(profile, PROPERTY_EVENT, name);
    }
}
