#include "profile/clocks.h"
#include "recordings.h"

static const struct scan_options in_order = {.kinds = SCAN_ALL, .in_time_order = true};

static bool belongs_before(const struct fact *a, const struct fact *b)
{
    return a->time < b->time || (a->time == b->time && a->duration > b->duration);
}

// The plainest way to the same answer: a filter, and a sort by insertion.
static void assert_scan_matches_model(struct profile *profile, struct scan_options options,
                                      const struct known_facts *known)
{
    CLEANUP(known_facts_deinit) struct known_facts expected = {0};
    FOR_EACH (fact, known) {
        uint64_t last_instant = fact->time + fact->duration - (fact->duration > 0);
        if (!(options.kinds >> fact->kind & 1) || last_instant < options.from ||
            (options.until && fact->time >= options.until))
            continue;
        size_t at = expected.count;
        vector_push(&expected, *fact);
        for (; options.in_time_order && at && belongs_before(fact, &expected.items[at - 1]); at--)
            expected.items[at] = expected.items[at - 1];
        expected.items[at] = *fact;
    }
    assert_scan_gives(profile, options, &expected);
}

static void filters_and_order_hold_across_overlapping_blocks(void **state)
{
    for (uint64_t round = 0, seed = 0; round < 1500; round++) {
        OWNED(profile) *profile = profile_create();
        CLEANUP(known_facts_deinit) struct known_facts known = {0};
        grow_tables(profile, &seed, 3);
        uint64_t span = 1 + random_below(&seed, round % 2 ? 8 : 1000);
        uint64_t block_size = 1 + random_below(&seed, round % 3 ? 4 : 300);
        for (uint64_t left = random_below(&seed, 400); left; left--) {
            add_random_fact(&known, profile, &seed, span);
            if (!random_below(&seed, block_size))
                profile_seal(profile);
        }
        assert_scan_matches_model(profile, in_order, &known);
        struct scan_options options = {random_next(&seed) & SCAN_ALL, random_below(&seed, span),
                                       random_below(&seed, span + 1), random_below(&seed, 2)};
        assert_scan_matches_model(profile, options, &known);
    }
}

static void an_enclosing_span_comes_first_from_a_later_block(void **state)
{
    OWNED(profile) *profile = profile_create();
    for (uint64_t duration = 0; duration < 3; duration++) {
        profile_add(profile, &(struct fact){FACT_SPAN, .time = 100, .duration = duration});
        profile_seal(profile);
    }
    OWNED(scan) *scan = scan_create(profile, in_order);
    for (uint64_t duration = 3; duration-- > 0;)
        assert_int_equal(scan_next(scan)->duration, duration);
}

static void corrections_written_later_reorder_other_clocks(void **state)
{
    OWNED(profile) *profile = profile_create();
    profile_add(profile, &(struct fact){.time = 1500});
    profile_use_clock(profile, 7);
    profile_add(profile, &(struct fact){.time = 90100, .duration = 100});
    profile_add(profile, &(struct fact){.time = 90600});
    profile_use_clock(profile, 0);
    profile_add(profile, &(struct fact){.time = 3000});
    vector_push(&profile->clock_points, {7, 90500, 2000});
    vector_push(&profile->clock_points, {7, 90000, 1000});
    CLEANUP(buffer_deinit) struct buffer recording = recording_of(profile);
    OWNED(profile) *loaded = profile_create();
    assert_ok(load_recording(loaded, buffer_bytes(&recording)));

    struct fact facts[] = {
        {.time = 1200, .duration = 200}, {.time = 1500}, {.time = 2100}, {.time = 3000}};
    assert_scan_gives(loaded, in_order, &(struct known_facts){facts, 4});
    assert_scan_gives(loaded, (struct scan_options){SCAN_ALL, .from = 2000, .until = 3000},
                      &(struct known_facts){facts + 2, 1});
    assert_int_equal(profile_time_range(loaded).start, 1200);
    assert_int_equal(profile_time_range(loaded).end, 3000);
}

static void a_correction_never_turns_time_back(void **state)
{
    for (uint64_t round = 0, seed = 0; round < 500; round++) {
        OWNED(profile) *profile = profile_create();
        uint64_t step = round % 2 ? 1 : UINT64_MAX / 64;
        for (uint64_t left = random_below(&seed, 6); left; left--)
            vector_push(&profile->clock_points,
                        {random_below(&seed, 3), step * random_below(&seed, 64),
                         step * random_below(&seed, 64)});
        CLEANUP(clocks_deinit) struct clocks clocks;
        clocks_init(&clocks, profile);
        for (uint64_t i = 0; i < 64; i++) {
            assert_true(clocks_correct(&clocks, 1, i * step) <=
                        clocks_correct(&clocks, 1, (i + 1) * step));
            assert_int_equal(clocks_correct(&clocks, 0, i * step), i * step);
        }
    }
}

static void the_time_range_covers_properties_and_facts(void **state)
{
    OWNED(profile) *profile = profile_create();
    assert_int_equal(profile_time_range(profile).start | profile_time_range(profile).end, 0);
    profile_set_integer(profile, PROPERTY_START, 10);
    profile_set_integer(profile, PROPERTY_END, 50);
    profile_add(profile, &(struct fact){.time = 20, .duration = 40});
    assert_int_equal(profile_time_range(profile).start, 10);
    assert_int_equal(profile_time_range(profile).end, 60);
}

static void an_endless_duration_stops_at_the_end_of_time(void **state)
{
    OWNED(profile) *profile = profile_create();
    profile_add(profile, &(struct fact){.time = 5, .duration = UINT64_MAX});
    struct fact expected = {.time = 5, .duration = UINT64_MAX - 5};
    assert_scan_gives(profile, in_order, &(struct known_facts){&expected, 1});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(filters_and_order_hold_across_overlapping_blocks),
        cmocka_unit_test(an_enclosing_span_comes_first_from_a_later_block),
        cmocka_unit_test(corrections_written_later_reorder_other_clocks),
        cmocka_unit_test(a_correction_never_turns_time_back),
        cmocka_unit_test(the_time_range_covers_properties_and_facts),
        cmocka_unit_test(an_endless_duration_stops_at_the_end_of_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
