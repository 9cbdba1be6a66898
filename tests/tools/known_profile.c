// Writes a small recording that has one of everything that a report shows.
//
//     known_profile FILE               also prints the summary of `sonde run`
#include "base/clock.h"
#include "base/text.h"
#include "present/summary.h"
#include "profile/writer.h"

#define START (100 * SECOND)

static struct profile *profile;
static metric_id samples, cpu, waiting, ready;

static metric_id define_time(const char *name, metric_id part_of)
{
    return profile_define_metric(profile, (struct metric){profile_string(profile, name),
                                                          UNIT_NANOSECONDS, .part_of = part_of});
}

static track_id add_track(track_id parent, enum track_kind kind, uint32_t number, const char *name)
{
    return profile_add_track(profile,
                             (struct track){parent, kind, number, profile_string(profile, name)});
}

static site_id site_in(site_id caller, module_id module, const char *name, uint32_t line)
{
    function_id function =
        profile_function(profile, (struct function){profile_string(profile, name), module});
    return profile_site(profile,
                        (struct site){caller, function, profile_string(profile, "/src/a.c"), line});
}

static stack_id call_at(stack_id caller, module_id module, site_id site)
{
    return profile_stack(profile, caller, profile_frame(profile, (struct frame){0, module, site}));
}

static stack_id call(stack_id caller, module_id module, const char *name, uint32_t line)
{
    return call_at(caller, module, site_in(0, module, name, line));
}

static stack_id marker(const char *name)
{
    return profile_stack(profile, 0, profile_marker(profile, name));
}

// A sample each millisecond.
static void compute(track_id track, stack_id stack, uint64_t from, uint64_t until)
{
    struct weight weights[] = {{samples, 1}, {cpu, MILLISECOND}};
    for (uint64_t time = from; time < until; time++)
        profile_add(profile, &(struct fact){FACT_SAMPLE, track, START + time * MILLISECOND,
                                            .stack = stack, .weight_count = 2, .weights = weights});
}

static void block(track_id track, stack_id stack, metric_id metric, uint64_t from, uint64_t until)
{
    uint64_t duration = (until - from) * MILLISECOND;
    profile_add(profile, &(struct fact){FACT_SAMPLE, track, START + from * MILLISECOND, duration,
                                        stack, .weight_count = 1,
                                        .weights = &(struct weight){metric, (int64_t)duration}});
}

static void add_facts(void)
{
    module_id app = profile_module(profile, "/bin/app", NULL, MODULE_USER);
    module_id libc = profile_module(profile, "/lib/libc.so.6", NULL, MODULE_USER);
    module_id libz = profile_module(profile, "/lib/libz.so.1", NULL, MODULE_USER);
    track_id process = add_track(0, TRACK_PROCESS, 10, "app");
    track_id first = add_track(process, TRACK_THREAD, 10, "app");
    track_id second = add_track(process, TRACK_THREAD, 11, "worker");
    track_id third =
        add_track(add_track(0, TRACK_PROCESS, 20, "other"), TRACK_THREAD, 20, "worker");

    stack_id in_main = call(0, app, "main", 5);
    compute(first,
            call_at(in_main, app, site_in(site_in(0, app, "parse(int)", 10), app, "peek", 3)), 0,
            50);
    compute(first, call(in_main, app, "parse(int)", 12), 50, 60);
    stack_id posting = call(call(in_main, app, "post", 20), libc, "futex_wake", 0);
    stack_id taking = call(call(0, app, "take", 30), libc, "futex_wait", 0);
    taking = call(taking, profile_module(profile, "[kernel]", NULL, MODULE_KERNEL), "schedule", 0);
    block(second, taking, waiting, 0, 60);
    block(second, taking, ready, 60, 70);
    profile_add(profile, &(struct fact){FACT_LINK, first, START + 60 * MILLISECOND, 0, posting,
                                        profile_string(profile, "wake-up"), 0, second, taking, 1,
                                        &(struct weight){waiting, 60 * MILLISECOND}});
    compute(second,
            call_at(call(0, app, "pack", 40), libz, profile_unnamed_site(profile, libz, 16)), 70,
            100);
    compute(third, call(marker(MARKER_TRUNCATED), libc, "memcpy", 0), 0, 10);
    compute(add_track(0, TRACK_CPU, 1, NULL), marker(MARKER_IDLE), 0, 50);
    profile_add(profile,
                &(struct fact){FACT_LOSS, .time = START, .name = profile_string(profile, "overrun"),
                               .attributes = profile_label(profile, 0, "remedy", "enlarge it"),
                               .weight_count = 1, .weights = &(struct weight){samples, 50}});
}

static struct error *write_profile(const char *path)
{
    samples = profile_metric(profile, "samples");
    metric_id time = define_time("time", 0), blocked = define_time("blocked", time);
    cpu = define_time("cpu", time);
    waiting = define_time("waiting", blocked);
    ready = define_time("ready", blocked);
    profile_set_text(profile, PROPERTY_DEFAULT_METRIC, "cpu");
    profile_set_text(profile, PROPERTY_COMMAND, "app --fast");
    profile_add_note(profile, "the kernel is hidden", "ask nicely");
    add_facts();

    CLEANUP(output_deinit) struct output output;
    output_init(&output, STDOUT_FILENO);
    TRY(summary_write(&output, profile, NULL));
    TRY(output_finish(&output));
    OWNED(writer) *writer = NULL;
    TRY(writer_create(path, profile, &writer));
    return writer_finish(writer);
}

int main(int count, char **arguments)
{
    if (count != 2)
        return 2;
    profile = profile_create();
    OWNED(error) *error = write_profile(arguments[1]);
    if (error)
        say("%s", error->message);
    profile_destroy(profile);
    return error != NULL;
}
