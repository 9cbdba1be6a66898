// Recordings for the viewer's tests.
//
//     write_viewer_sample FILE         one second with every kind of fact, as test_viewer.py
//     describes write_viewer_sample FILE SEED    random stacks, with recursion, inlining, waits and
//     snapshots
#include "base/clock.h"
#include "base/text.h"
#include "profile/writer.h"

#define START (5 * SECOND)
#define AT(milliseconds) (START + (milliseconds)*MILLISECOND)
#define HOSTILE "</script><img src=x onerror=alert(1)>\"'&\x1b[31m\xff\xe2\x80\xae\xe2\x80\xac"
#define TEXT(text) profile_string(profile, text)

static struct profile *profile;
static metric_id samples, cpu, blocked, live;

static void add_metrics(void)
{
    metric_id time = profile_metric(profile, "time");
    cpu = profile_define_metric(profile,
                                (struct metric){TEXT("cpu"), UNIT_NANOSECONDS, .part_of = time});
    blocked = profile_define_metric(
        profile, (struct metric){TEXT("blocked"), UNIT_NANOSECONDS, .part_of = time});
    samples = profile_metric(profile, "samples");
    live = profile_metric(profile, "live-bytes");
    profile_set_text(profile, PROPERTY_DEFAULT_METRIC, "cpu");
    profile_set_integer(profile, PROPERTY_START, START);
    profile_set_integer(profile, PROPERTY_END, AT(1000));
}

static site_id line_of(site_id caller, const char *path, const char *name, uint32_t line)
{
    module_id module = profile_module(profile, path, "", MODULE_USER);
    function_id function = profile_function(profile, (struct function){TEXT(name), module});
    return profile_site(profile, (struct site){caller, function, TEXT("app.c"), line});
}

static stack_id enter(stack_id caller, site_id site)
{
    module_id module = profile->functions.items[profile->sites.items[site].function].module;
    return profile_stack(profile, caller,
                         profile_frame(profile, (struct frame){site, module, site}));
}

static stack_id call(stack_id caller, const char *name, uint32_t line)
{
    return enter(caller, line_of(0, "/bin/app", name, line));
}

static void add(struct fact fact, metric_id metric, int64_t value)
{
    fact.weights = &(struct weight){metric, value};
    fact.weight_count = metric != 0;
    profile_add(profile, &fact);
}

static void add_sample(track_id track, stack_id stack, uint64_t time)
{
    struct weight weights[] = {{samples, 1}, {cpu, MILLISECOND}};
    profile_add(profile, &(struct fact){FACT_SAMPLE, track, time, .stack = stack,
                                        .weights = weights, .weight_count = 2});
}

static void run(track_id track, stack_id stack, unsigned from, unsigned until)
{
    for (unsigned moment = from; moment < until; moment++)
        add_sample(track, stack, AT(moment));
}

static void add_events(track_id first, track_id worker, stack_id stack)
{
    attribute_id label = profile_label(profile, 0, HOSTILE, HOSTILE);
    add((struct fact){FACT_SPAN, first, AT(0), 400 * MILLISECOND, .name = TEXT("load")}, 0, 0);
    add((struct fact){FACT_SPAN, first, AT(100), 100 * MILLISECOND, 0, TEXT(HOSTILE), label}, 0, 0);
    add((struct fact){FACT_LINK, first, AT(790), 10 * MILLISECOND, .peer_track = worker}, 0, 0);
    metric_id memory = profile_define_metric(
        profile, (struct metric){TEXT("rss"), UNIT_BYTES, .kind = METRIC_SNAPSHOT});
    for (unsigned tenth = 0; tenth < 10; tenth++)
        add((struct fact){FACT_COUNTER, 0, AT(100 * tenth)}, memory, (tenth + 1) * MIB);
    metric_id count = profile_metric(profile, "count");
    for (int64_t low = 1; low <= 4; low *= 2)
        for (track_id track = first; track <= worker; track++)
            add((struct fact){FACT_HISTOGRAM, track, AT(0), .name = TEXT("sizes" HOSTILE),
                              .low = low, .high = 2 * low},
                count, 10 * low);
    attribute_id freed = profile_stack_attribute(profile, label, "freed at", call(0, "main", 9));
    for (unsigned i = 0; i < 3; i++)
        add((struct fact){FACT_ERROR, first, AT(i), 0, stack, TEXT("use-after-free"), freed}, 0, 0);
    add((struct fact){FACT_LOSS, first, AT(0), .name = TEXT("the buffer was full")}, samples, 50);
    profile_add_note(profile, "a note " HOSTILE, "a remedy " HOSTILE);
}

static void fill_known(void)
{
    track_id process = profile_add_track(profile, (struct track){0, TRACK_PROCESS, 7, TEXT("app")});
    track_id first =
        profile_add_track(profile, (struct track){process, TRACK_THREAD, 7, TEXT("ui")});
    track_id worker =
        profile_add_track(profile, (struct track){process, TRACK_THREAD, 8, TEXT(HOSTILE)});
    profile_set_text(profile, PROPERTY_COMMAND, "app " HOSTILE);

    site_id lex = line_of(line_of(0, "/bin/app", "parse(char const*)", 12), "/bin/app", "lex", 30);
    stack_id parse = call(call(0, "main", 3), "parse(char const*)", 11);
    stack_id solve = call(call(0, "main", 4), "solve", 20);
    stack_id again = call(call(solve, "step", 25), "solve", 21);
    stack_id work = call(0, "work", 40);
    run(first, parse, 0, 100);
    run(first, enter(call(0, "main", 3), lex), 100, 400);
    run(first, again, 400, 900);
    run(first, enter(solve, line_of(0, "/lib/libc.so.6", "memcpy", 0)), 900, 1000);
    add((struct fact){FACT_SAMPLE, worker, AT(0), 800 * MILLISECOND, call(work, "wait", 41)},
        blocked, 800 * MILLISECOND);
    run(worker, call(work, HOSTILE, 42), 800, 1000);
    add((struct fact){FACT_SAMPLE, first, AT(50), .stack = parse}, live, 4096);
    add((struct fact){FACT_SAMPLE, first, AT(600), .stack = parse}, live, 1024);
    add_events(first, worker, parse);
}

static uint64_t random_state;

static uint64_t random_below(uint64_t limit)
{
    return hash_mix(hash_mix(++random_state)) % limit;
}

static site_id random_line(site_id caller)
{
    uint64_t function = random_below(24);
    AUTO_FREE char *name = string_format("f%u", (unsigned)function);
    return line_of(caller, function % 3 ? "/bin/app" : "/lib/libc.so.6", name, 1 + random_below(4));
}

static void fill_random(void)
{
    for (uint32_t number = 1; number <= 3; number++)
        profile_add_track(profile, (struct track){0, TRACK_THREAD, number, TEXT("thread")});
    while (profile->stacks.count < 600)
        enter(random_below(profile->stacks.count),
              random_line(random_below(3) ? 0 : random_line(0)));
    for (unsigned i = 0; i < 20000; i++) {
        struct fact fact = {FACT_SAMPLE, 1 + random_below(3), START + random_below(SECOND)};
        fact.stack = 1 + random_below(599 >> random_below(8));
        if (i % 4 == 0) {
            fact.duration = random_below(AT(1000) - fact.time) >> random_below(12);
            add(fact, blocked, (int64_t)fact.duration);
        } else if (i % 4 == 1) {
            add(fact, live, (int64_t)random_below(1000));
        } else {
            add_sample(fact.track, fact.stack, fact.time);
        }
    }
}

int main(int count, char **arguments)
{
    if (count < 2)
        return 2;
    OWNED(profile) *owned = profile = profile_create();
    add_metrics();
    random_state = count > 2 ? strtoull(arguments[2], NULL, 10) << 32 : 0;
    (count > 2 ? fill_random : fill_known)();
    OWNED(writer) *writer = NULL;
    OWNED(error) *error = writer_create(arguments[1], owned, &writer);
    error = error ? error : writer_finish(writer);
    if (error)
        say("%s", error->message);
    return error != NULL;
}
