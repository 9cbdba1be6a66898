// The promises of `diff`, on simulated runs that have sampling noise, drift and scatter.
#include "support.h"

#include <math.h>

#include "analyse/difference.h"
#include "analyse/system/series.h"

#define TRIALS 200

// Function n has a share in proportion to 1 / n, and is called by one of ten callers.
struct program {
    size_t functions;
    double samples;
    size_t slowed; // by 20 %; 0 for none
    bool has_times, works_in_a_callee;
};

struct run {
    struct profile *profile;
    struct selection selection;
    struct study study;
};

static void run_deinit(struct run *run)
{
    study_deinit(&run->study);
    profile_destroy(run->profile);
}

static double uniform(uint64_t *seed)
{
    return ((double)(random_next(seed) >> 11) + 0.5) / 0x1p53;
}

static double normal(uint64_t *seed)
{
    double size = sqrt(-2 * log(uniform(seed)));
    return size * cos(2 * M_PI * uniform(seed));
}

static int64_t poisson(uint64_t *seed, double mean)
{
    if (mean > 50)
        return llround(mean + sqrt(mean) * normal(seed));
    int64_t count = -1;
    for (; mean > 0; count++)
        mean += log(uniform(seed));
    return count;
}

static stack_id call(struct profile *profile, stack_id caller, const char *kind, size_t number)
{
    AUTO_FREE char *name = string_format("%s%zu", kind, number);
    return profile_stack(
        profile, caller,
        profile_plain_frame(profile, (struct function){profile_string(profile, name)}));
}

static void simulate(struct run *run, struct program program, uint64_t *seed)
{
    struct profile *profile = run->profile = profile_create();
    struct weight weight = {run->selection.metric = profile_metric(profile, "samples")};
    double sum = 0, speed = exp(0.03 * normal(seed));
    for (size_t n = 1; n <= program.functions; n++)
        sum += 1.0 / (double)n;
    for (size_t n = 1; n <= program.functions; n++) {
        double mean = program.samples / sum / (double)n * speed * exp(0.01 * normal(seed));
        weight.value = poisson(seed, n == program.slowed ? 1.2 * mean : mean);
        stack_id stack = call(profile, call(profile, 0, "main", 0), "caller", n % 10);
        stack = call(profile, stack, "f", n);
        stack = program.works_in_a_callee ? call(profile, stack, "spin", 0) : stack;
        profile_add(profile, &(struct fact){.time = program.has_times,
                                            .stack = stack,
                                            .weights = &weight,
                                            .weight_count = 1});
    }
    assert_ok(study_init(&run->study, profile, &run->selection));
}

// In how many of 100 trials a change is reported and, if one was made, named first.
static unsigned count_reports(struct program program)
{
    struct program earlier = program;
    earlier.slowed = 0;
    AUTO_FREE char *name = string_format("f%zu", program.slowed);
    unsigned count = 0;
    for (uint64_t trial = 0, seed = 7; trial < TRIALS; trial++) {
        CLEANUP(run_deinit) struct run before = {0};
        CLEANUP(run_deinit) struct run after = {0};
        simulate(&before, earlier, &seed);
        simulate(&after, program, &seed);
        CLEANUP(difference_deinit) struct difference difference = {0};
        difference_init(&difference, &before.study, &after.study, (struct difference_options){0});
        const struct function_change *first = difference.functions.items;
        count += program.slowed ? first->verdict == VERDICT_GREW && strcmp(first->name, name) == 0
                                : difference.real_count || difference.total.is_real;
    }
    print_message("%zu functions, %g samples: %.1f in 100\n", program.functions, program.samples,
                  100.0 * count / TRIALS);
    return 100 * count / TRIALS;
}

static void the_same_program_seldom_differs(void **state)
{
    static const struct program programs[] = {
        {1, 1000},
        {2, 100},
        {2, 3000},
        {20, 3000},
        {20, 1e6},
        {1000, 3000},
        {1000, 1e6},
        {20, 10000, .has_times = true},
        {20, 10000, .works_in_a_callee = true},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(programs); i++)
        assert_in_range(count_reports(programs[i]), 0, 5);
}

static void a_slower_function_is_named_first(void **state)
{
    static const struct program programs[] = {
        {2, 10000, 1, .has_times = true},
        {2, 20000, 2},
        {20, 20000, 1},
        {20, 100000, 5},
        {1000, 1e6, 10},
        {20, 100000, 2, .works_in_a_callee = true},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(programs); i++)
        assert_in_range(count_reports(programs[i]), 90, 100);
}

// Five functions take turns. The last takes `slowness` times as long; if it wavers,
// that is the mean of spells that are half as slow again and half as slow.
static void run_in_rounds(struct run *run, double slowness, bool wavers, uint64_t *seed)
{
    struct profile *profile = run->profile = profile_create();
    struct weight weight = {run->selection.metric = profile_metric(profile, "samples")};
    for (uint64_t turn = 0; turn < 640 * 5; turn++) {
        double spell = !wavers ? 1 : turn / 400 % 2 ? 1.5 : 0.5;
        weight.value = poisson(seed, turn % 5 == 4 ? 10 * slowness * spell : 10);
        profile_add(profile, &(struct fact){.time = turn + 1,
                                            .stack = call(profile, 0, "f", turn % 5),
                                            .weights = &weight,
                                            .weight_count = 1});
    }
    assert_ok(study_init(&run->study, profile, &run->selection));
}

static bool is_reported(double slowness, bool wavers)
{
    uint64_t seed = 3;
    CLEANUP(run_deinit) struct run before = {0};
    CLEANUP(run_deinit) struct run after = {0};
    run_in_rounds(&before, 1, wavers, &seed);
    run_in_rounds(&after, slowness, wavers, &seed);
    CLEANUP(difference_deinit) struct difference difference = {0};
    difference_init(&difference, &before.study, &after.study, (struct difference_options){0});
    return difference.real_count;
}

static void a_function_that_wavers_within_a_run_may_differ_between_runs(void **state)
{
    assert_true(is_reported(1.2, false));
    assert_false(is_reported(2, true));
    assert_true(is_reported(6, true));
}

// A cold function comes to take 2 % of the time, as can happen when its code lies elsewhere.
static void run_while_waiting(struct run *run, int64_t cold_samples, double waiting_threads)
{
    struct profile *profile = run->profile = profile_create();
    struct weight weight = {run->selection.metric = profile_metric(profile, "samples")};
    struct weight queue = {series_metric(profile, SERIES_TARGET_RUN_QUEUE),
                           llround(waiting_threads * series_scale(SERIES_TARGET_RUN_QUEUE))};
    profile_add(profile, &(struct fact){FACT_COUNTER, 0, 1, .weights = &queue, .weight_count = 1});
    for (size_t n = 0; n < 2; n++) {
        weight.value = n ? cold_samples : 100000;
        profile_add(profile, &(struct fact){.time = 1000 * (n + 1),
                                            .stack = call(profile, 0, "f", n),
                                            .weights = &weight,
                                            .weight_count = 1});
    }
    assert_ok(study_init(&run->study, profile, &run->selection));
}

static void a_busy_machine_makes_more_noise(void **state)
{
    for (int is_busy = 0; is_busy <= 1; is_busy++) {
        CLEANUP(run_deinit) struct run before = {0};
        CLEANUP(run_deinit) struct run after = {0};
        run_while_waiting(&before, 100, 0.01);
        run_while_waiting(&after, 2000, is_busy ? 0.5 : 0.01);
        CLEANUP(difference_deinit) struct difference difference = {0};
        difference_init(&difference, &before.study, &after.study, (struct difference_options){0});
        assert_int_equal(difference.real_count, !is_busy);
    }
}

// Two pieces of unnamed code, one of which calls the other.
static void run_stripped(struct run *run, const char *build, uint64_t address)
{
    struct profile *profile = run->profile = profile_create();
    module_id module = profile_module(profile, "/lib/a.so", build, MODULE_USER);
    struct weight weight = {run->selection.metric = profile_metric(profile, "instructions"), 10};
    stack_id stack = 0;
    for (uint64_t start = address; start < address + 2; start++) {
        struct frame frame = {start, module, profile_unnamed_site(profile, module, start)};
        stack = profile_stack(profile, stack, profile_frame(profile, frame));
        profile_add(profile, &(struct fact){.stack = stack, .weights = &weight, .weight_count = 1});
    }
    assert_ok(study_init(&run->study, profile, &run->selection));
}

static void addresses_pair_only_within_a_build(void **state)
{
    for (int is_rebuilt = 0; is_rebuilt <= 1; is_rebuilt++) {
        CLEANUP(run_deinit) struct run before = {0};
        CLEANUP(run_deinit) struct run after = {0};
        run_stripped(&before, "0a", 16);
        run_stripped(&after, is_rebuilt ? "0b" : "0a", 17);
        CLEANUP(difference_deinit) struct difference difference = {0};
        difference_init(&difference, &before.study, &after.study, (struct difference_options){0});
        assert_int_equal(difference.real_count, is_rebuilt ? 0 : 3);
        if (is_rebuilt) {
            assert_string_equal(difference.functions.items[0].name, "a.so+?");
            assert_true(difference.functions.items[0].total.after == 20);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_same_program_seldom_differs),
        cmocka_unit_test(a_slower_function_is_named_first),
        cmocka_unit_test(a_function_that_wavers_within_a_run_may_differ_between_runs),
        cmocka_unit_test(a_busy_machine_makes_more_noise),
        cmocka_unit_test(addresses_pair_only_within_a_build),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
