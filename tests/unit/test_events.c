#include "support.h"

#include <fcntl.h>
#include <linux/hw_breakpoint.h>
#include <stdio.h>
#include <sys/stat.h>

#include "collect/counters/events.h"
#include "collect/counters/tracefs.h"

#define DEVICES "bus/event_source/devices/"
#define WAKING "kernel/tracing/events/sched/sched_waking/"

static char *plain, *hybrid;

static void put(const char *root, const char *name, const char *text)
{
    AUTO_FREE char *path = string_format("%s/%s", root, name);
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    FILE *file = fopen(path, "w");
    fprintf(file, "%s\n", text);
    fclose(file);
}

static int make_trees(void **state)
{
    setenv("LIBPFM_FORCE_PMU", "skx", true);
    plain = scratch_path("plain");
    put(plain, DEVICES "cpu/type", "4");
    put(plain, DEVICES "cpu/format/event", "config:0-7,32-35");
    put(plain, DEVICES "cpu/format/umask", "config:8-15");
    put(plain, DEVICES "cpu/format/edge", "config:18");
    put(plain, DEVICES "cpu/format/ldlat", "config1:0-15");
    put(plain, DEVICES "cpu/events/mem-loads", "event=0xcd,umask=0x1,ldlat=3");
    put(plain, DEVICES "cpu/events/open-ended", "event=0x10,umask=?");
    for (int i = 0; i < 2; i++) {
        AUTO_FREE char *unit = string_format("%s/" DEVICES "uncore_imc_%d", plain, i);
        put(unit, "type", i ? "21" : "20");
        put(unit, "cpumask", "0,28");
        put(unit, "format/event", "config:0-7");
        put(unit, "events/cas_count_read", "event=0x04");
        put(unit, "events/cas_count_read.scale", "6.103515625e-5");
        put(unit, "events/cas_count_read.unit", "MiB");
    }
    put(plain, WAKING "id", "301");
    put(plain, WAKING "format",
        "format:\n\tfield:int common_pid;\toffset:4;\tsize:4;\tsigned:1;\n\n"
        "\tfield:char comm[16];\toffset:8;\tsize:16;\tsigned:0;\n"
        "\tfield:pid_t pid;\toffset:24;\tsize:4;\tsigned:1;\n"
        "\tfield:__data_loc char[] name;\toffset:28;\tsize:4;\tsigned:0;");
    put(plain, "kernel/tracing/events/sched/sched_switch/id", "302");
    put(plain, "kernel/tracing/events/sched/enable", "0");

    hybrid = scratch_path("hybrid");
    put(hybrid, DEVICES "cpu_core/type", "4");
    put(hybrid, DEVICES "cpu_core/cpus", "0-7,12");
    put(hybrid, DEVICES "cpu_atom/type", "10");
    put(hybrid, DEVICES "cpu_atom/cpus", "8-11");
    return 0;
}

#define PARSED(list, root, text)                                                                   \
    CLEANUP(event_list_deinit) struct event_list list = {.hardware.sysfs = (root)};                \
    assert_ok(event_list_parse(&list, text))

static void check_encoding(const char *text, uint32_t type, uint64_t config, uint64_t config1)
{
    PARSED(list, plain, text);
    assert_int_equal(list.count, 1);
    assert_int_equal(list.items->attr.type, type);
    assert_int_equal(list.items->attr.config, config);
    assert_int_equal(list.items->attr.config1, config1);
}

static void names_have_the_kernels_encodings(void **state)
{
    check_encoding("cpu-cycles", PERF_TYPE_HARDWARE, 0, 0);
    check_encoding(" branch-misses\r\n", PERF_TYPE_HARDWARE, 5, 0);
    check_encoding("cs", PERF_TYPE_SOFTWARE, 3, 0);
    check_encoding("LLC-store-misses", PERF_TYPE_HW_CACHE, 0x10102, 0);
    check_encoding("dtlb-loads", PERF_TYPE_HW_CACHE, 3, 0);
    check_encoding("r1a8", PERF_TYPE_RAW, 0x1a8, 0);
    check_encoding("cpu/r0x1a8/", PERF_TYPE_RAW, 0x1a8, 0);
    check_encoding("cpu/event=0x1a0,umask=0x1e/", PERF_TYPE_RAW, 0x100001ea0, 0);
    check_encoding("cpu/event=010,edge/u", PERF_TYPE_RAW, 0x4000a, 0);
    check_encoding("mem-loads", PERF_TYPE_RAW, 0x1cd, 3);
    check_encoding("cpu/mem-loads,ldlat=32/P", PERF_TYPE_RAW, 0x1cd, 32);
    check_encoding("cpu/open-ended,umask=2/", PERF_TYPE_RAW, 0x210, 0);
    check_encoding("sched:sched_waking", PERF_TYPE_TRACEPOINT, 301, 0);
    check_encoding("uops_retired.retire_slots:u", PERF_TYPE_RAW, 0x2c2, 0);
    check_encoding("UOPS_ISSUED:ANY", PERF_TYPE_RAW, 0x10e, 0);
    check_encoding("skx::INT_MISC:RECOVERY_CYCLES:c=2", PERF_TYPE_RAW, 0x200010d, 0);
}

static void modifiers_and_terms_reach_the_attribute(void **state)
{
    PARSED(list, plain, "cycles:upp,{cs:k,faults}:uD,cpu-clock/freq=99,name='a,b/c'/,cycles:HP");
    const struct event *events = list.items;
    assert_true(events[0].attr.exclude_kernel && events[0].attr.exclude_hv);
    assert_true(!events[0].attr.exclude_user && events[0].names_levels);
    assert_int_equal(events[0].attr.precise_ip, 2);
    assert_false(events[1].attr.exclude_kernel || events[1].attr.exclude_user);
    assert_true(events[1].attr.pinned && !events[2].attr.pinned && events[2].attr.exclude_kernel);
    assert_string_equal(events[2].name, "faults:uD");
    assert_int_equal(events[2].leader, 1);
    assert_true(events[3].attr.freq && events[3].attr.sample_freq == 99);
    assert_string_equal(events[3].name, "a,b/c");
    assert_true(events[4].attr.exclude_guest && events[4].most_precise && !events[4].names_levels);
}

static void breakpoints_have_a_length_and_an_access(void **state)
{
    PARSED(list, plain, "mem:0x1000/8:w:u,mem:0x2000:x,mem:4096,cs");
    assert_int_equal(list.count, 4);
    const struct perf_event_attr *first = &list.items[0].attr;
    assert_true(first->bp_addr == 0x1000 && first->bp_len == 8 && first->exclude_kernel);
    assert_int_equal(first->bp_type, HW_BREAKPOINT_W);
    assert_int_equal(list.items[1].attr.bp_type, HW_BREAKPOINT_X);
    assert_int_equal(list.items[2].attr.bp_type, HW_BREAKPOINT_RW);
}

static void a_hybrid_cpu_gets_a_group_for_each_core_type(void **state)
{
    PARSED(list, hybrid, "{cycles,instructions,cs},cpu_atom/branches/,r3c");
    static const struct {
        uint64_t type, config, origin, leader;
    } expected[] = {{0, 0xa00000000, 0, 0}, {0, 0xa00000001, 1, 0}, {0, 0x400000000, 0, 2},
                    {0, 0x400000001, 1, 2}, {1, 3, 2, 4},           {0, 0xa00000004, 3, 5},
                    {10, 0x3c, 4, 6},       {4, 0x3c, 4, 7}};
    assert_int_equal(list.count, ARRAY_LENGTH(expected));
    for (size_t i = 0; i < list.count; i++) {
        assert_int_equal(list.items[i].attr.type, expected[i].type);
        assert_int_equal(list.items[i].attr.config, expected[i].config);
        assert_int_equal(list.items[i].origin, expected[i].origin);
        assert_int_equal(list.items[i].leader, expected[i].leader);
    }
    for (int cpu = 0; cpu <= 12; cpu++) {
        assert_int_equal(event_runs_on(&list.items[0], cpu), cpu >= 8 && cpu <= 11);
        assert_int_equal(event_runs_on(&list.items[2], cpu), cpu < 8 || cpu == 12);
    }
}

static void memory_controllers_are_parts_of_one_event(void **state)
{
    PARSED(list, plain, "imc/cas_count_read/,sched:sched_*");
    assert_int_equal(list.count, 4);
    assert_true(list.items[1].origin == 0 && list.items[1].attr.type == 21);
    assert_true(event_is_uncore(&list.items[1]) && list.items[1].scale == 64.0 / (1 << 20));
    assert_string_equal(list.items[1].unit, "MiB");
    assert_string_equal(list.items[2].name, "sched:sched_switch");
    assert_true(list.items[3].origin == 2 && list.origin_count == 3);
}

static void mistakes_are_named(void **state)
{
    static const char *const cases[][2] = {
        {"cylces", "did you mean cycles"},
        {"sched_switch", "did you mean sched:sched_switch"},
        {"sched:sched_wakin", "did you mean sched:sched_waking"},
        {"uops_issued.anny", "did you mean uops_issued.any"},
        {"zzzzzzzz", "`sonde list`"},
        {"cycles,,cs", "comma"},
        {"{cycles,cs", "closing brace"},
        {"{{cycles}}", "do not nest"},
        {"cpu/event=1", "closing slash"},
        {"cpu/event=0x1000/", "12 bits"},
        {"cpu/event=x/", "takes a number"},
        {"cpu/evnt=1/", "edge, event, ldlat, umask"},
        {"cpu/open-ended/", "needs a value for umask"},
        {"gpu/event=1/", "cpu, uncore_imc_0"},
        {"cpu/event=1/z", "'z' is none of the modifiers"},
        {"cycles:z", "'z' is none of the modifiers"},
        {"cycles:pppp", "ppp"},
        {"mem:main", "mem:ADDRESS"},
        {"mem:0x10/9", "1 to 8"},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(cases); i++) {
        CLEANUP(event_list_deinit) struct event_list list = {.hardware.sysfs = plain};
        assert_fails_with(event_list_parse(&list, cases[i][0]), cases[i][1]);
    }
}

static void tracepoint_fields_are_found_by_their_whole_name(void **state)
{
    AUTO_CLOSE int tracefs = -1;
    assert_ok(tracefs_open(plain, &tracefs));
    struct tracepoint_field field;
    assert_ok(tracefs_field(tracefs, "sched:sched_waking", "pid", &field));
    assert_true(field.offset == 24 && field.size == 4);
    assert_ok(tracefs_field(tracefs, "sched:sched_waking", "comm", &field));
    assert_true(field.offset == 8 && field.size == 16);
    assert_ok(tracefs_field(tracefs, "sched:sched_waking", "name", &field));
    assert_int_equal(field.offset, 28);
    assert_fails_with(tracefs_field(tracefs, "sched:sched_waking", "id", &field), "no field");
}

static void damaged_text_gives_whole_groups_or_an_error(void **state)
{
    static const char symbols[] = "{},/:='* 0xu";
    uint64_t seed = 1;
    for (int round = 0; round < 400; round++) {
        char text[] = "{cs:k,cpu/mem-loads,name='a'/p}:u,mem:0x10/8:w,r1a8,sched:*,imc/event=4/";
        for (int i = 0; i < 2; i++)
            text[random_below(&seed, strlen(text))] = symbols[random_below(&seed, strlen(symbols))];
        CLEANUP(event_list_deinit) struct event_list list = {.hardware.sysfs = plain};
        OWNED(error) *failure = event_list_parse(&list, text);
        for (size_t i = 1; !failure && i < list.count; i++) {
            assert_true(list.items[i].leader == i ||
                        list.items[i].leader == list.items[i - 1].leader);
            assert_true(list.items[i].origin < list.origin_count);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_have_the_kernels_encodings),
        cmocka_unit_test(modifiers_and_terms_reach_the_attribute),
        cmocka_unit_test(breakpoints_have_a_length_and_an_access),
        cmocka_unit_test(a_hybrid_cpu_gets_a_group_for_each_core_type),
        cmocka_unit_test(memory_controllers_are_parts_of_one_event),
        cmocka_unit_test(mistakes_are_named),
        cmocka_unit_test(tracepoint_fields_are_found_by_their_whole_name),
        cmocka_unit_test(damaged_text_gives_whole_groups_or_an_error),
    };
    return cmocka_run_group_tests(tests, make_trees, NULL);
}
