#include "collect/counters/counting.h"

#include "base/clock.h"
#include "base/text.h"

struct counting {
    const struct counting_options *options;
    struct watch *watch;
    const struct scope *scope;
    struct opening opening;
    struct counters counters;
    // The first run's stay open, or the kernel would patch its code out and in for each other one.
    struct counters retained;
    struct totals totals;
    uint64_t start, last_read;
};

static void counting_deinit(struct counting *counting)
{
    totals_deinit(&counting->totals);
    counters_deinit(&counting->retained);
    counters_close_in_background(&counting->counters, counting->opening.events);
    opening_deinit(&counting->opening);
}

// The kernel's accounts of a command are known only when it has ended.
static bool has_usage(const struct counting *counting)
{
    return counting->scope->kind == SCOPE_COMMAND && !counting->options->interval;
}

static void say_what_was_refused(const struct counting *counting)
{
    const struct opening *opening = &counting->opening;
    bool is_user_only = false, lacks_events = false, needs_cpus = false;
    for (size_t i = 0; i < opening->events->count; i++) {
        const struct event_outcome *outcome = &opening->outcomes[i];
        bool is_refused = outcome->obstacle == COUNT_NOT_PERMITTED;
        is_user_only |= outcome->is_user_only && !outcome->obstacle;
        lacks_events |= is_refused;
        // A core's event that is refused even so covers both of its hardware threads.
        needs_cpus |=
            is_refused && (outcome->is_user_only || event_is_uncore(&opening->events->items[i]));
    }
    if (!is_user_only && !lacks_events)
        return;
    AUTO_FREE char *cause = NULL, *remedy = NULL;
    if (perf_is_denied()) {
        perf_explain_denial(&cause, &remedy);
        say("these counts come from getrusage, which leaves out children that nobody waited for, "
            "because %s; %s",
            cause, remedy);
        return;
    }
    remedy = perf_remedy(needs_cpus ? 0 : 1);
    say("kernel.perf_event_paranoid is %d, so %s%s; %s", perf_paranoia(),
        is_user_only ? "events marked :u leave out the kernel" : "some events are not permitted",
        totals_use_accounts(&counting->totals) ? ", and context switches come from getrusage" : "",
        remedy);
}

static void say_what_was_missed(const struct counting *counting)
{
    if (counting->totals.has_lost_command)
        say("the counters missed most of the run, as they do after the exec of a setuid program, "
            "so these counts come from getrusage; run sonde as the user that the program becomes");
    else
        say_what_was_refused(counting);
    if (counting->counters.may_miss_threads)
        say("threads kept starting while sonde attached, so some may not have been counted");
    FOR_EACH (count, &counting->totals.counts) {
        if (count_status(count) == COUNT_NOT_COUNTED && !counting->options->interval) {
            say("%s never got a counter; run for longer, or ask for fewer events or a smaller "
                "group (the NMI watchdog may hold a counter)",
                count->name);
            break;
        }
    }
}

static struct error *prepare(struct counting *counting)
{
    const struct scope *scope = counting->scope;
    struct target *target = counting->watch->target;
    if (scope->kind == SCOPE_COMMAND && !counting->retained.count) {
        counting->retained = counting->counters;
        counting->counters = (struct counters){0};
    }
    counters_deinit(&counting->counters);
    if (target)
        TRY(target_hold(target, NULL));
    TRY(counters_open(&counting->counters, &counting->opening, scope, target ? target->pid : 0));
    if (!counting->totals.first_rows)
        totals_init(&counting->totals, &counting->opening,
                    (struct totals_options){counting->options->splits_cpus ? &scope->cpus : NULL,
                                            counting->options->splits_pmus, has_usage(counting)});
    bool has_anything = counting->counters.count || totals_use_accounts(&counting->totals);
    return has_anything ? NULL : opening_explain_refusal(&counting->opening);
}

// Returns how long it has been since the reading before.
static uint64_t read_counters(struct counting *counting)
{
    uint64_t before = counting->last_read;
    counting->last_read = clock_now();
    counters_read(&counting->counters, counting->opening.events);
    return counting->last_read - before;
}

static struct error *report(struct counting *counting)
{
    const struct counting_options *options = counting->options;
    return options->report(options->context, &counting->totals.counts,
                           counting->last_read - counting->start);
}

static struct error *report_interval(struct counting *counting)
{
    totals_add(&counting->totals, &counting->counters, counting->opening.events,
               read_counters(counting), NULL);
    struct error *failure = report(counting);
    counts_restart(&counting->totals.counts);
    return failure;
}

// Intervals keep to their grid, and one that was overslept joins the next.
static uint64_t next_interval_end(const struct counting *counting)
{
    uint64_t interval = counting->options->interval, passed = clock_now() - counting->start;
    return interval ? counting->start + (passed / interval + 1) * interval : WATCH_FOREVER;
}

static struct error *wait_for_end(struct counting *counting)
{
    uint64_t duration = counting->options->duration;
    uint64_t end = duration ? counting->start + duration : WATCH_FOREVER;
    struct error *failure = NULL;
    // A report that cannot be written is no reason to end the user's program.
    while (!failure || counting->scope->kind == SCOPE_COMMAND) {
        uint64_t interval_end = failure ? WATCH_FOREVER : next_interval_end(counting);
        enum watch_event event = watch_wait(counting->watch, MIN(end, interval_end), -1);
        if (event == WATCH_ENDED || (event == WATCH_DEADLINE && end <= interval_end))
            break;
        if (event == WATCH_DEADLINE)
            failure = report_interval(counting);
    }
    return failure;
}

static struct error *run(struct counting *counting, uint64_t *elapsed)
{
    TRY(prepare(counting));
    counting->start = counting->last_read = clock_now();
    counters_start(&counting->counters, &counting->opening);
    if (counting->watch->target)
        TRY(target_release(counting->watch->target));
    struct error *failure = wait_for_end(counting);
    *elapsed = read_counters(counting);
    watch_end_target(counting->watch);
    return failure;
}

// A run that was cut short, or ended in another way than the first, would spoil the mean.
static struct error *repeat(struct counting *counting)
{
    const struct target *target = counting->watch->target;
    uint64_t runs = counting->options->runs, elapsed = 0;
    int usual_status = 0;
    for (uint64_t number = 1; number <= runs; number++) {
        TRY(run(counting, &elapsed));
        int status = target ? target->exit_status : 0;
        bool was_cut = counting->watch->interruptions || (target && target->signal);
        usual_status = number == 1 ? status : usual_status;
        bool is_odd = runs > 1 && (was_cut || status != usual_status);
        if (number == 1 || !is_odd)
            totals_add(&counting->totals, &counting->counters, counting->opening.events, elapsed,
                       target && has_usage(counting) ? &target->usage : NULL);
        if (is_odd) {
            say("stopped at run %ju of %ju, which %s%s", (uintmax_t)number, (uintmax_t)runs,
                was_cut ? "was cut short" : "ended with another status than the first",
                number > 1 ? " and is left out" : "");
            break;
        }
    }
    return NULL;
}

struct error *count_events(struct event_list *events, struct watch *watch,
                           const struct counting_options *options)
{
    CLEANUP(counting_deinit) struct counting counting = {options, watch, watch->scope};
    opening_init(&counting.opening, events, watch->scope->kind == SCOPE_COMMAND);
    TRY(repeat(&counting));
    TRY(report(&counting));
    say_what_was_missed(&counting);
    return NULL;
}
