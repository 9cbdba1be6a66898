#include "collect/probe/tracer.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/text.h"
#include "collect/probe/enabling.h"

// Records gather for a while, or a script that traces sonde's own writes would never rest.
#define SHORT_PAUSE MILLISECOND
#define PAUSE (5 * MILLISECOND)
#define BUSY_SHARE 0.02 // of the buffer
// With nothing to read, sonde still looks for losses, for an exit() and for new mappings.
#define IDLE_PAUSE (250 * MILLISECOND)
#define IDLE_PAUSE_WITH_STACKS (20 * MILLISECOND)

struct tracer {
    struct maps maps;
    struct enabling enabling;
    struct consumer consumer;
};

static void tracer_deinit(struct tracer *tracer)
{
    consumer_deinit(&tracer->consumer);
    enabling_deinit(&tracer->enabling);
    maps_deinit(&tracer->maps);
}

static bool has_exited(const struct tracer *tracer)
{
    return __atomic_load_n(&tracer->maps.control->has_exited, __ATOMIC_ACQUIRE);
}

// An exit() may have turned tracing off meanwhile.
static void change_state(struct tracer *tracer, uint64_t from, enum tracing_state to)
{
    __atomic_compare_exchange_n(&tracer->maps.control->state, &from, to, false, __ATOMIC_SEQ_CST,
                                __ATOMIC_SEQ_CST);
}

static void announce(const char *lines)
{
    for (const char *end; (end = strchr(lines, '\n')); lines = end + 1)
        say("%.*s", (int)(end - lines), lines);
}

static void follow(struct tracer *tracer, struct watch *watch)
{
    struct consumer *consumer = &tracer->consumer;
    uint64_t idle_pause =
        stacks_follow_processes(consumer->stacks) ? IDLE_PAUSE_WITH_STACKS : IDLE_PAUSE;
    for (;;) {
        uint64_t start = clock_now();
        double share = consumer_drain(consumer);
        if (has_exited(tracer) || consumer->output->failure)
            return;
        uint64_t pause = share > BUSY_SHARE ? SHORT_PAUSE : share ? PAUSE : idle_pause;
        if (watch_wait(watch, start + pause, share ? -1 : tracer->maps.records.fd) == WATCH_ENDED)
            return;
    }
}

static struct error *trace(struct tracer *tracer, struct watch *watch, const char *announcement)
{
    TRY(enabling_fire(&tracer->enabling, FIRES_AT_BEGIN));
    if (!has_exited(tracer))
        change_state(tracer, TRACING_OFF, watch->target ? TRACING_STARTS_COMMAND : TRACING_ON);
    announce(announcement);
    if (has_exited(tracer))
        return NULL;
    TRY(enabling_start_clocks(&tracer->enabling));
    if (watch->target) {
        consumer_drain(&tracer->consumer);
        TRY(target_release(watch->target));
        change_state(tracer, TRACING_STARTS_COMMAND, TRACING_ON);
    }
    follow(tracer, watch);
    return NULL;
}

static struct error *finish(struct tracer *tracer)
{
    __atomic_store_n(&tracer->maps.control->state, TRACING_OFF, __ATOMIC_SEQ_CST);
    enabling_stop(&tracer->enabling);
    consumer_stop(&tracer->consumer);
    TRY(enabling_fire(&tracer->enabling, FIRES_AT_END));
    TRY(consumer_finish(&tracer->consumer));
    uint64_t misses = enabling_misses(&tracer->enabling);
    if (misses)
        say("%" PRIu64 " missed firings: the kernel skips a probe while its CPU is in that one",
            misses);
    return NULL;
}

struct error *tracer_run(const struct plan *plan, struct watch *watch, struct output *output,
                         struct consumer_options options, const char *announcement,
                         struct tracer_outcome *outcome)
{
    CLEANUP(tracer_deinit) struct tracer tracer = {0};
    // Where that is allowed, so that it keeps up with busy threads. A command is forked by now.
    setpriority(PRIO_PROCESS, 0, PRIO_MIN);
    TRY(maps_init(&tracer.maps, plan));
    TRY(enabling_init(&tracer.enabling, &tracer.maps));
    TRY(consumer_init(&tracer.consumer, &tracer.maps, output, options));
    TRY(trace(&tracer, watch, announcement));
    TRY(finish(&tracer));
    *outcome =
        (struct tracer_outcome){has_exited(&tracer), (uint8_t)tracer.maps.control->exit_status};
    return NULL;
}
