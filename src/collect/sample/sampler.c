#include "collect/sample/sampler.h"

#include "base/clock.h"

void sampling_set_paused(struct sampling *sampling, bool is_paused, uint64_t time)
{
    if (is_paused == sampling->is_paused)
        return;
    struct profile *profile = sampling->machine->profile;
    sampling->is_paused = is_paused;
    if (is_paused) {
        sampling->paused_at = time;
        return;
    }
    uint64_t duration = time - MIN(sampling->paused_at, time);
    sampling->paused_for += duration;
    profile_add(profile, &(struct fact){.kind = FACT_SPAN,
                                        .name = profile_string(profile, "paused"),
                                        .time = time - duration,
                                        .duration = duration});
}

static uint64_t nanoseconds(struct timeval time)
{
    return time.tv_sec * SECOND + time.tv_usec * MICROSECOND;
}

uint64_t sampling_target_cpu_time(const struct sampling *sampling)
{
    if (sampling->scope->kind != SCOPE_COMMAND)
        return 0;
    const struct rusage *usage = &sampling->target->usage;
    return nanoseconds(usage->ru_utime) + nanoseconds(usage->ru_stime);
}

void sampling_add_unsampled(struct sampling *sampling, uint64_t used)
{
    uint64_t sampled = sampling->cpu_time + sampling->paused_cpu_time;
    double kept_share =
        sampling->paused_cpu_time ? (double)sampling->cpu_time / (double)sampled : 1;
    uint64_t cpu_time = (uint64_t)((double)(used - MIN(sampled, used)) * kept_share);
    // Less than this is only the start of the period that the end cut short.
    if (cpu_time < 2 * SECOND / sampling_frequency(&sampling->options))
        return;
    struct profile *profile = sampling->machine->profile;
    struct fact fact = {.kind = FACT_SAMPLE, .time = sampling->start, .weight_count = 1};
    fact.duration = clock_now() - sampling->start;
    fact.weights = &(struct weight){profile_metric(profile, "cpu"), (int64_t)cpu_time};
    fact.stack = profile_stack(profile, 0, profile_marker(profile, MARKER_UNSAMPLED));
    // It is a total: which threads used it is not known.
    fact.track = profile_add_track(
        profile,
        (struct track){.kind = TRACK_THREAD, .name = profile_string(profile, "[all threads]")});
    profile_add(profile, &fact);
    sampling->cpu_time += cpu_time;
}
