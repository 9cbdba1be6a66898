#include "collect/recorder.h"

#include "base/clock.h"
#include "base/text.h"
#include "collect/sample/choice.h"
#include "collect/sample/description.h"
#include "collect/system/series.h"
#include "collect/zones/zones.h"

// However often the kernel wakes it, the recorder lets this much gather.
#define SHORTEST_ROUND (250 * MICROSECOND)
#define HIGHEST_PRIORITY (-20)

struct recorder {
    const struct recorder_options *options;
    struct watch *watch;
    struct profile *profile;
    struct writer *writer;
    struct machine machine;
    struct sampling sampling;
    struct sampler *sampler;
    struct series_recorder *series;
    struct zone_collector *zones;
};

static void recorder_deinit(struct recorder *recorder)
{
    series_recorder_destroy(recorder->series);
    zone_collector_destroy(recorder->zones);
    if (recorder->sampler)
        recorder->sampler->methods->destroy(recorder->sampler);
    if (recorder->machine.profile)
        machine_deinit(&recorder->machine);
}

static bool starts_paused(const struct recorder *recorder)
{
    return recorder->options->starts_paused || recorder->options->delay;
}

static struct error *attach(struct recorder *recorder)
{
    struct sampling *sampling = &recorder->sampling;
    sampling->start = clock_now();
    sampling_describe_start(sampling);
    sampling_set_paused(sampling, starts_paused(recorder), sampling->start);
    return recorder->sampler->methods->attach(recorder->sampler);
}

static char *const *target_environment(const struct recorder *recorder)
{
    const struct sampler *sampler = recorder->sampler;
    if (sampler->is_alone)
        return sampler->environment;
    return zone_collector_environment(recorder->zones, sampler->environment,
                                      starts_paused(recorder));
}

static struct error *start(struct recorder *recorder)
{
    struct target *target = recorder->watch->target;
    recorder->sampling = (struct sampling){recorder->options->sampling, recorder->watch->scope,
                                           target, &recorder->machine};
    recorder->sampling.settings = recorder->options->settings;
    const struct sampler_methods *methods = recorder->options->methods;
    if (!methods)
        TRY(sampler_choose(&recorder->sampling, &methods));
    TRY(methods->create(&recorder->sampling, &recorder->sampler));
    recorder->zones = zone_collector_create(&recorder->sampling, recorder->profile);
    if (target)
        TRY(target_hold(target, target_environment(recorder)));
    // Where that is allowed: among a thousand busy threads, sonde must still keep up. The target
    // is forked by now, and the threads that inherit this are not started yet.
    setpriority(PRIO_PROCESS, 0, HIGHEST_PRIORITY);
    TRY(machine_init(&recorder->machine, recorder->profile,
                     (struct machine_options){true, &recorder->options->debug_search}));
    profile_lock(recorder->profile);
    struct error *error = attach(recorder);
    profile_unlock(recorder->profile);
    TRY(error);
    TRY(series_recorder_create(&recorder->sampling, &recorder->series));
    TRY(writer_start(recorder->writer));
    return target ? target_release(target) : NULL;
}

static void set_paused(struct recorder *recorder, bool is_paused)
{
    profile_lock(recorder->profile);
    recorder->sampler->methods->set_paused(recorder->sampler, is_paused);
    zone_collector_set_paused(recorder->zones, is_paused);
    profile_unlock(recorder->profile);
}

static uint64_t drain(struct recorder *recorder)
{
    profile_lock(recorder->profile);
    zone_collector_look(recorder->zones);
    uint64_t for_samples = recorder->sampler->methods->drain(recorder->sampler);
    uint64_t for_zones = zone_collector_drain(recorder->zones);
    profile_unlock(recorder->profile);
    return MIN(for_samples, for_zones);
}

static void follow(struct recorder *recorder)
{
    const struct recorder_options *options = recorder->options;
    uint64_t start = clock_now();
    uint64_t resume_at = options->delay ? start + options->delay : WATCH_FOREVER;
    uint64_t stop_at =
        options->duration ? start + options->delay + options->duration : WATCH_FOREVER;
    for (uint64_t now = start; now < stop_at && !writer_has_failed(recorder->writer);
         now = clock_now()) {
        if (now >= resume_at) {
            set_paused(recorder, false);
            resume_at = WATCH_FOREVER;
        }
        uint64_t deadline = now + drain(recorder);
        enum watch_event event = watch_wait(recorder->watch, MIN(deadline, MIN(resume_at, stop_at)),
                                            recorder->sampler->fd);
        if (event == WATCH_ENDED)
            return;
        if (event == WATCH_PAUSE || event == WATCH_RESUME)
            set_paused(recorder, event == WATCH_PAUSE);
        struct timespec next_round = clock_timespec(now + SHORTEST_ROUND);
        if (event == WATCH_READABLE && clock_now() < now + SHORTEST_ROUND)
            clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &next_round, NULL);
    }
}

static struct error *finish(struct recorder *recorder)
{
    series_recorder_finish(recorder->series);
    profile_lock(recorder->profile);
    zone_collector_look(recorder->zones);
    recorder->sampler->methods->finish(recorder->sampler);
    zone_collector_finish(recorder->zones);
    sampling_describe_end(&recorder->sampling);
    profile_unlock(recorder->profile);
    machine_finish(&recorder->machine);
    return writer_finish(recorder->writer);
}

static struct error *record(struct recorder *recorder)
{
    struct error *error = start(recorder);
    if (error) {
        writer_abandon(recorder->writer);
        return error;
    }
    follow(recorder);
    return finish(recorder);
}

static void await_target(struct watch *watch, const struct error *error)
{
    if (!watch->target || target_reap(watch->target))
        return;
    if (watch->scope->kind != SCOPE_COMMAND && scope_has_ended(watch->scope)) {
        watch_end_target(watch);
        return;
    }
    say("%s; %s goes on without being recorded",
        error ? error->message : "the recording is finished", watch->target->command[0]);
    watch_await_target(watch);
}

struct error *recorder_run(const struct recorder_options *options, struct watch *watch,
                           struct profile *profile, struct writer *writer)
{
    struct recorder recorder = {options, watch, profile, writer};
    struct error *error = record(&recorder);
    recorder_deinit(&recorder);
    await_target(watch, error);
    return error;
}
