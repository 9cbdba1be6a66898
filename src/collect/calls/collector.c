#include "collect/calls/collector.h"

#include <inttypes.h>

#include "collect/calls/trace.h"
#include "collect/preload.h"
#include "collect/sample/choice.h"

// Sweeps grow rarer with the number of paths, and come in pieces, so that samples are not lost.
#define SHORTEST_SWEEP_INTERVAL (200 * MILLISECOND)
#define SWEEP_INTERVAL_FOR_PATH (2 * MICROSECOND)
#define PATHS_AT_ONCE 20000
// A ring holds the events of at least 4 ms.
#define BUSY_TRACE_INTERVAL MILLISECOND
#define IDLE_TRACE_INTERVAL (3 * MILLISECOND)

struct call_collector {
    struct sampler base;
    struct sampling *sampling;
    struct call_settings settings;
    struct sampler *sampler;
    struct preload preload;
    struct call_board *board;
    struct call_paths paths;
    struct call_trace trace;
    uint64_t next_sweep;
};

static struct error *check(const struct sampling *sampling, const struct call_settings *settings)
{
    if (settings->path_limit > MAX_PATH_LIMIT)
        return error_create("--max-paths takes at most %d", MAX_PATH_LIMIT);
    const char *obstacle = preload_obstacle(sampling->target->path);
    if (!obstacle)
        return NULL;
    return error_create("%s %s, so sonde's hooks cannot be loaded into it; if it is built with "
                        "-pg, run it and then `sonde report %s gmon.out`",
                        sampling->target->command[0], obstacle, sampling->target->path);
}

static struct error *create(struct sampling *sampling, struct sampler **result)
{
    struct call_collector *collector = NEW(struct call_collector);
    *result = &collector->base;
    const struct call_settings *settings = sampling->settings;
    *collector = (struct call_collector){{&call_collector_methods, .fd = -1}, sampling, *settings};
    TRY(check(sampling, settings));
    const struct sampler_methods *methods;
    TRY(sampler_choose(sampling, &methods));
    TRY(methods->create(sampling, &collector->sampler));
    TRY(preload_init(&collector->preload,
                     (struct preload_options){CALLS_LIBRARY, CALLS_VARIABLE,
                                              board_size(settings->path_limit, settings->traces),
                                              .environment = collector->sampler->environment}));
    collector->base.environment = collector->preload.environment.items;
    collector->trace.paths = &collector->paths;
    if (settings->traces)
        ticks_init(&collector->trace.ticks);
    struct call_board *board = collector->board = (struct call_board *)collector->preload.segment;
    board->path_limit = settings->path_limit;
    board->traces = settings->traces;
    board->uses_tsc = collector->trace.ticks.uses_tsc;
    return NULL;
}

static void destroy(struct sampler *base)
{
    struct call_collector *collector = (struct call_collector *)base;
    call_trace_deinit(&collector->trace);
    call_paths_deinit(&collector->paths);
    preload_deinit(&collector->preload);
    if (collector->sampler)
        collector->sampler->methods->destroy(collector->sampler);
    free(collector);
}

static struct error *attach(struct sampler *base)
{
    struct call_collector *collector = (struct call_collector *)base;
    struct sampling *sampling = collector->sampling;
    // Elsewhere inlined calls are not counted, so their frames would lead time off the paths.
    namer_keep_inlines_only(sampling->machine->namer, image_has_exit_hooks);
    sampling->machine->hook_library = CALLS_LIBRARY;
    call_paths_init(&collector->paths, collector->board, collector->settings.path_limit,
                    sampling->machine, sampling->start);
    collector->board->is_paused = sampling->is_paused;
    collector->next_sweep = sampling->start + SHORTEST_SWEEP_INTERVAL;
    TRY(collector->sampler->methods->attach(collector->sampler));
    base->fd = collector->sampler->fd;
    return NULL;
}

static void sweep_all(struct call_collector *collector)
{
    if (collector->paths.next)
        call_paths_sweep(&collector->paths, SIZE_MAX);
    call_paths_sweep(&collector->paths, SIZE_MAX);
}

// Returns how long the next call may wait.
static uint64_t take_counts(struct call_collector *collector)
{
    uint64_t now = clock_now();
    if (now < collector->next_sweep)
        return collector->next_sweep - now;
    if (!call_paths_sweep(&collector->paths, PATHS_AT_ONCE))
        return MILLISECOND;
    call_trace_flush(&collector->trace);
    uint64_t interval =
        MAX(SHORTEST_SWEEP_INTERVAL, collector->paths.known.count * SWEEP_INTERVAL_FOR_PATH);
    collector->next_sweep = now + interval;
    return interval;
}

static uint64_t take_events(struct call_collector *collector)
{
    size_t most = call_trace_drain(&collector->trace, collector->sampling->is_paused);
    return most >= RING_EVENTS / 2 ? 0 : most ? BUSY_TRACE_INTERVAL : IDLE_TRACE_INTERVAL;
}

static uint64_t drain(struct sampler *base)
{
    struct call_collector *collector = (struct call_collector *)base;
    call_paths_look(&collector->paths);
    uint64_t for_samples = collector->sampler->methods->drain(collector->sampler);
    base->fd = collector->sampler->fd;
    uint64_t for_events = collector->settings.traces ? take_events(collector) : UINT64_MAX;
    uint64_t for_counts = take_counts(collector);
    return MIN(for_samples, MIN(for_events, for_counts));
}

static void set_paused(struct sampler *base, bool is_paused)
{
    struct call_collector *collector = (struct call_collector *)base;
    board_set_paused(collector->board, collector->settings.path_limit, is_paused);
    collector->sampler->methods->set_paused(collector->sampler, is_paused);
}

__attribute__((format(printf, 3, 4))) static void
add_note(struct profile *profile, const char *remedy, const char *format, ...)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(&text, format, arguments);
    va_end(arguments);
    profile_add_note(profile, buffer_string(&text), remedy);
}

static void note_limits_of_counts(const struct call_collector *collector, struct profile *profile)
{
    const struct call_board *board = collector->board;
    if (collector->paths.known.count >= collector->settings.path_limit)
        add_note(profile, "raise --max-paths",
                 "there were more than %" PRIu64
                 " call paths, so later ones are under " MARKER_TRUNCATED
                 " with only their last caller",
                 collector->settings.path_limit);
    if (board->lost_calls)
        add_note(profile, "raise --max-paths",
                 "%" PRIu64 " calls found no room and were not counted",
                 (uint64_t)board->lost_calls);
    if (board->lacks_tables)
        add_note(profile, "build it with -fasynchronous-unwind-tables",
                 "some instrumented code has no unwind tables, so its callers are not known");
    if (board->met_sandbox)
        add_note(profile, "turn its seccomp filter off while profiling",
                 "a process entered a sandbox, and from then on its counts are not right");
}

static void note_limits_of_trace(const struct call_collector *collector, struct profile *profile)
{
    const struct call_board *board = collector->board;
    if (collector->paths.has_entry_only_hooks)
        add_note(profile, "build with -finstrument-functions",
                 "code built with -pg has no exit hooks, so its calls are counted but not traced");
    if (board->lost_spans)
        add_note(profile, "instrument less, with -finstrument-functions-exclude-file-list",
                 "%" PRIu64 " calls are counted, but were dropped from the trace",
                 (uint64_t)board->lost_spans);
    if (board->waited * 20 > clock_now() - collector->sampling->start)
        add_note(profile, "instrument less, or leave sonde a free CPU",
                 "threads waited %" PRIu64 " ms for sonde to take their calls, which the trace "
                 "includes",
                 board->waited / MILLISECOND);
}

static void finish(struct sampler *base)
{
    struct call_collector *collector = (struct call_collector *)base;
    call_paths_look(&collector->paths);
    collector->sampler->methods->finish(collector->sampler);
    if (collector->settings.traces) {
        take_events(collector);
        call_trace_finish(&collector->trace);
    }
    sweep_all(collector);
    struct profile *profile = collector->sampling->machine->profile;
    // Even if all of its calls fell into pauses, the program does not lack hooks.
    if (collector->paths.known.count)
        profile_metric(profile, "calls");
    note_limits_of_counts(collector, profile);
    if (collector->settings.traces)
        note_limits_of_trace(collector, profile);
}

const struct sampler_methods call_collector_methods = {create,     attach, drain,
                                                       set_paused, finish, destroy};
