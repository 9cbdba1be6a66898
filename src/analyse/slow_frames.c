// Sets slow frames against typical ones, by their zones and by their samples.
#include "analyse/frames.h"
#include "analyse/names.h"
#include "analyse/weights.h"
#include "analyse/zones.h"
#include "base/clock.h"

// Of what the frame took beyond the median.
#define LEAST_SHARE_OF_EXCESS 0.1
// One sample more or less says nothing.
#define LEAST_SAMPLES 2.5
// A shorter glimpse of other threads does not show what they usually do.
#define LEAST_TIME_FOR_OTHERS (10 * MILLISECOND)
#define MOST_OF_OWN_THREAD 3
#define MOST_OF_OTHER_THREADS 2

struct cost {
    struct cost_key {
        track_id thread;
        string_id zone;
        function_id function;
    } key;
    uint32_t depth;
    int64_t time, typical;
    uint64_t last_sample; // so that recursion counts once
    double score;
};

struct costs {
    TABLE(struct cost) rows;
    uint64_t sample_count, cpu_sample_count;
    int64_t cpu;
};

static void costs_deinit(struct costs *costs)
{
    table_deinit(&costs->rows);
}

static struct cost *cost_of(struct costs *costs, struct cost_key key)
{
    uint32_t row = table_intern_by(&costs->rows, key, {key});
    return &costs->rows.items[row];
}

static void add_stack(struct costs *costs, const struct profile *profile, const struct fact *sample,
                      int64_t time)
{
    AUTO_VECTOR(function_id) calls = {0};
    for (stack_id stack = sample->stack; stack; stack = profile->stacks.items[stack].caller) {
        site_id site = profile->frames.items[profile->stacks.items[stack].frame].site;
        for (; site; site = profile->sites.items[site].caller)
            vector_push(&calls, profile->sites.items[site].function);
    }
    costs->sample_count++;
    for (size_t depth = 0; depth < calls.count; depth++) {
        function_id function = calls.items[calls.count - 1 - depth];
        if (!function || profile->functions.items[function].flags & FUNCTION_MARKER)
            continue;
        struct cost *cost = cost_of(costs, (struct cost_key){sample->track, .function = function});
        if (cost->last_sample != costs->sample_count) {
            cost->last_sample = costs->sample_count;
            cost->depth = depth;
            add_saturating(&cost->time, time);
        }
    }
}

// The stack of a thread that was pushed off its CPU says nothing of why.
static void add_time_ready(struct costs *costs, struct profile *profile, track_id thread,
                           int64_t time)
{
    struct function marker = {profile_string(profile, "[waiting for a CPU]"),
                              .flags = FUNCTION_MARKER};
    struct cost_key key = {thread, .function = profile_function(profile, marker)};
    add_saturating(&cost_of(costs, key)->time, time);
}

// Waiting counts only on the frame's own thread: the others wait for as long as it takes.
static struct error *add_samples(struct costs *costs, struct profile *profile,
                                 const struct selection *selection, track_id thread)
{
    metric_id cpu = profile_find_metric(profile, "cpu");
    metric_id time = profile_find_metric(profile, "time") ?: cpu;
    metric_id ready = profile_find_metric(profile, "ready");
    OWNED(selected) *samples = selected_create(profile, selection, SCAN(FACT_SAMPLE), false);
    for (const struct fact *sample; cpu && (sample = selected_next(samples));) {
        int64_t computed = fact_weight(profile, sample, cpu);
        int64_t weight = sample->track == thread ? fact_weight(profile, sample, time) : computed;
        costs->cpu_sample_count += computed > 0;
        add_saturating(&costs->cpu, computed);
        if (weight > 0 && sample->track == thread && fact_weight(profile, sample, ready))
            add_time_ready(costs, profile, thread, weight);
        else if (weight > 0)
            add_stack(costs, profile, sample, weight);
    }
    return selected_outcome(samples);
}

static struct error *add_frame(struct costs *costs, struct profile *profile,
                               struct selection *process, const struct loop_frame *frame)
{
    process->from = frame->time;
    process->until = frame->time + frame->duration;
    AUTO_FREE struct zones zones = {0};
    TRY(zones_sum_by_track(&zones, profile, process));
    int64_t outside = frame->duration;
    FOR_EACH (zone, &zones) {
        add_saturating(&cost_of(costs, (struct cost_key){zone->track, zone->name})->time,
                       zone->self);
        add_saturating(&outside, zone->track == frame->thread ? -zone->self : 0);
    }
    add_saturating(&cost_of(costs, (struct cost_key){frame->thread})->time, outside);
    return add_samples(costs, profile, process, frame->thread);
}

// Of functions that grew alike, the outermost says most if they are new. If typical frames call
// them too, it is the innermost: the others only lead to the loop.
static int most_telling_first(const void *left, const void *right)
{
    const struct cost *a = left, *b = right;
    int by_depth = a->typical ? COMPARE(b->depth, a->depth) : COMPARE(a->depth, b->depth);
    return COMPARE(b->score, a->score) ?: COMPARE(a->typical, b->typical) ?: by_depth ?: COMPARE(a->key.zone, b->key.zone);
}

static bool only_leads_to(const struct cost *caller, const struct frame_growths *listed)
{
    FOR_EACH (callee, listed)
        if (caller->typical && callee->typical == caller->typical && callee->time == caller->time &&
            callee->thread == caller->key.thread)
            return true;
    return false;
}

struct comparison {
    const struct frame_set *set;
    struct costs *typical; // the sum of so many frames:
    size_t typical_count;
};

static int64_t typical_time(const struct comparison *comparison, struct cost_key key)
{
    return cost_of(comparison->typical, key)->time / (int64_t)MAX(comparison->typical_count, 1);
}

// 0 if it did not grow by enough to mention.
static double score(const struct comparison *comparison, const struct costs *costs,
                    const struct cost *cost, const struct loop_frame *frame)
{
    double median = (double)comparison->set->median, duration = (double)frame->duration;
    double expected = (double)cost->typical;
    if (cost->key.thread != frame->thread) {
        if (median * (double)comparison->typical_count < LEAST_TIME_FOR_OTHERS)
            return 0;
        // A thread that merely kept at its work did more of it in a longer frame.
        expected *= duration / median;
    }
    double growth = (double)cost->time - expected;
    double period = (double)costs->cpu / (double)MAX(costs->cpu_sample_count, 1);
    if (growth < LEAST_SHARE_OF_EXCESS * (duration - median) ||
        (cost->key.function && growth < LEAST_SAMPLES * period))
        return 0;
    // Every caller of the culprit grew as much, but in each it is a smaller part of the whole.
    return cost->key.function ? growth * growth / (double)cost->time : growth;
}

static void choose(const struct comparison *comparison, struct costs *costs,
                   struct slow_frame *slow)
{
    FOR_EACH (cost, &costs->rows) {
        cost->typical = typical_time(comparison, cost->key);
        cost->score = score(comparison, costs, cost, &slow->frame);
    }
    vector_sort(&costs->rows, most_telling_first);
    for (int is_own = 1; is_own >= 0; is_own--) {
        size_t zones = 0, functions = 0, most = is_own ? MOST_OF_OWN_THREAD : MOST_OF_OTHER_THREADS;
        FOR_EACH (cost, &costs->rows) {
            struct cost_key key = cost->key;
            if (cost->score > 0 && (key.thread == slow->frame.thread) == is_own &&
                !(key.function && only_leads_to(cost, &slow->functions)) &&
                (key.function ? functions++ : zones++) < most)
                vector_push(key.function ? &slow->functions : &slow->zones,
                            {key.thread, key.zone, key.function, cost->time, cost->typical});
        }
    }
}

struct error *frame_set_explain(struct frame_set *set, struct profile *profile,
                                const struct loop_frame *typical, size_t typical_count)
{
    CLEANUP(selection_deinit) struct selection process = {0};
    track_id owner = profile->tracks.items[set->track].parent;
    for (track_id track = 0; track < profile->tracks.count; track++)
        vector_push(&process.tracks, track_ancestor(profile, track, TRACK_PROCESS) == owner);
    CLEANUP(costs_deinit) struct costs usual = {0};
    for (size_t i = 0; i < typical_count; i++)
        TRY(add_frame(&usual, profile, &process, &typical[i]));
    FOR_EACH (slow, &set->slowest) {
        CLEANUP(costs_deinit) struct costs costs = {0};
        TRY(add_frame(&costs, profile, &process, &slow->frame));
        choose(&(struct comparison){set, &usual, typical_count}, &costs, slow);
    }
    return NULL;
}
