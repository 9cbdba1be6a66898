#include "support.h"

#include <math.h>

#include "analyse/counts.h"

#define assert_near(value, expected) assert_true(fabs((value) - (expected)) <= 1e-9 * (expected))

static struct count counted(const struct reading *readings, size_t length)
{
    struct tally tally = {0};
    for (size_t i = 0; i < length; i++)
        tally_add(&tally, readings[i], 1);
    struct count count = {.unit = "", .cpu = -1};
    count_add_run(&count, &tally);
    return count;
}

#define COUNTED(...)                                                                               \
    counted((struct reading[]){__VA_ARGS__}, ARRAY_LENGTH(((struct reading[]){__VA_ARGS__})))

static void each_counter_is_scaled_by_its_own_share(void **state)
{
    struct count count = COUNTED({1000, 100, 100}, {10, 100, 25});
    assert_near(count_value(&count), 1040);
    assert_int_equal(count_status(&count), COUNT_SCALED);
    count = COUNTED({UINT64_C(1) << 62, UINT64_C(1) << 50, UINT64_C(1) << 47});
    assert_near(count_value(&count), 0x1p65);
}

static void an_idle_target_is_zero_and_a_starved_counter_is_not(void **state)
{
    struct count idle = COUNTED({0, 0, 0}), starved = COUNTED({0, 100, 0}, {0, 0, 0});
    assert_true(count_status(&idle) == COUNT_EXACT && count_value(&idle) == 0);
    assert_true(count_status(&starved) == COUNT_NOT_COUNTED && isnan(count_value(&starved)));
    struct count partly = COUNTED({0, 100, 0}, {30, 300, 100});
    assert_near(count_value(&partly), 120);
}

static void a_steady_rate_is_recovered_from_any_shares(void **state)
{
    uint64_t seed = 1;
    for (int round = 0; round < 1000; round++) {
        struct reading readings[8];
        uint64_t rate = 1 + random_below(&seed, 1000), time = 0;
        for (size_t i = 0; i < ARRAY_LENGTH(readings); i++) {
            uint64_t enabled = 1 + random_below(&seed, 50);
            uint64_t running = !i + random_below(&seed, enabled);
            readings[i] = (struct reading){rate * running, enabled, running};
            time += enabled;
        }
        struct count count = counted(readings, ARRAY_LENGTH(readings));
        assert_near(count_value(&count), (double)(rate * time));
    }
}

static void the_spread_is_the_standard_error(void **state)
{
    struct mean mean = {0};
    mean_add(&mean, 1e12 + 2);
    assert_true(isnan(mean_error(&mean)));
    mean_add(&mean, 1e12 + 4);
    mean_add(&mean, 1e12 + 9);
    assert_near(mean.value, 1e12 + 5);
    assert_near(mean_error(&mean), sqrt(13.0 / 3));
}

static void a_ratio_prefers_its_group_and_needs_equal_levels(void **state)
{
    struct count rows[] = {
        {"", "", "cycles", .group = 0, .total = {1, 100}},
        {"", "", "cycles", .group = 1, .total = {1, 200}},
        {"", "", "instructions", .group = 1, .total = {1, 500}},
        {"", "", "instructions", .group = 3, .exclusions = 1, .total = {1, 300}},
    };
    struct counts counts = {rows, ARRAY_LENGTH(rows), .elapsed = {1, 1e9}};
    AUTO_FREE struct count_rate *rates = count_rates(&counts);
    assert_near(rates[2].value, 2.5);
    assert_true(isnan(rates[3].value));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_counter_is_scaled_by_its_own_share),
        cmocka_unit_test(an_idle_target_is_zero_and_a_starved_counter_is_not),
        cmocka_unit_test(a_steady_rate_is_recovered_from_any_shares),
        cmocka_unit_test(the_spread_is_the_standard_error),
        cmocka_unit_test(a_ratio_prefers_its_group_and_needs_equal_levels),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
