#include "base/clock.h"
#include "profile/merge.h"
#include "profile/schema.h"
#include "recordings.h"

static struct profile *merged_from(struct profile *first, struct profile *second)
{
    struct profile *merged = profile_create();
    const struct merge_source sources[] = {{first, "first"}, {second, "second"}};
    assert_ok(profile_merge(merged, sources, second ? 2 : 1));
    return merged;
}

// Sums up what a row says, whatever the IDs by which it says it.
// NOLINTNEXTLINE(misc-no-recursion)
static uint64_t meaning_of(const struct profile *profile, enum table_kind kind, uint64_t row)
{
    if (!kind || !row)
        return row;
    if (kind == TABLE_STRINGS)
        return table_hash(profile->strings.items[row].text, profile->strings.items[row].length);
    uint64_t meaning = 0;
    for (const struct column_schema *column = table_schemas[kind].columns; column->size; column++)
        meaning =
            hash_mix(meaning ^ meaning_of(profile, column->refers_to,
                                          column_get(column, schema_row(profile, kind, row))));
    return meaning;
}

static uint64_t meaning_of_facts(struct profile *profile)
{
    uint64_t sum = 0;
    OWNED(scan) *scan = scan_create(profile, (struct scan_options){SCAN_ALL});
    for (const struct fact *fact; (fact = scan_next(scan));) {
        const uint64_t parts[] = {
            fact->kind,
            fact->time,
            fact->duration,
            fact->low,
            fact->high,
            meaning_of(profile, TABLE_TRACKS, fact->track),
            meaning_of(profile, TABLE_TRACKS, fact->peer_track),
            meaning_of(profile, TABLE_STACKS, fact->stack),
            meaning_of(profile, TABLE_STACKS, fact->peer_stack),
            meaning_of(profile, TABLE_STRINGS, fact->name),
            meaning_of(profile, TABLE_ATTRIBUTES, fact->attributes),
        };
        sum += table_hash(parts, sizeof parts);
        for (uint32_t i = 0; i < fact->weight_count; i++)
            sum += fact->weights[i].value *
                   meaning_of(profile, TABLE_METRICS, fact->weights[i].metric);
    }
    assert_ok(scan_outcome(scan));
    return sum;
}

static struct profile *random_profile(uint64_t seed)
{
    struct profile *profile = profile_create();
    grow_tables(profile, &seed, 20);
    FOR_EACH (metric, &profile->metrics)
        *metric = (struct metric){.name = metric->name};
    track_id track = profile_add_track(profile, (struct track){.kind = TRACK_THREAD});
    CLEANUP(known_facts_deinit) struct known_facts known = {0};
    for (size_t i = 0; i < 200; i++)
        add_random_fact(&known, profile, &seed, SECOND);
    profile_seal(profile);
    blocks_deinit(&profile->blocks);
    FOR_EACH (fact, &known) {
        fact->track = fact->track ?: track;
        profile_add(profile, fact);
    }
    return profile;
}

static void every_fact_keeps_its_meaning(void **state)
{
    for (uint64_t seed = 1; seed <= 50; seed++) {
        OWNED(profile) *first = random_profile(seed), *second = random_profile(seed + 1000);
        OWNED(profile) *merged = merged_from(first, second);
        assert_int_equal(meaning_of_facts(merged),
                         meaning_of_facts(first) + meaning_of_facts(second));
        assert_int_equal(merged->tracks.count, first->tracks.count + second->tracks.count - 1);
        CLEANUP(buffer_deinit) struct buffer recording = recording_of(merged);
        assert_true(survey_recording(buffer_bytes(&recording)));
    }
}

static struct profile *dated(int64_t date, uint64_t start)
{
    struct profile *profile = profile_create();
    profile_set_integer(profile, PROPERTY_DATE, date);
    profile_add(profile, &(struct fact){.time = start});
    return profile;
}

static void assert_range(struct profile *first, struct profile *second, uint64_t start,
                         uint64_t end)
{
    OWNED(profile) *merged = merged_from(first, second);
    assert_int_equal(profile_time_range(merged).start, start);
    assert_int_equal(profile_time_range(merged).end, end);
    profile_destroy(first);
    profile_destroy(second);
}

static void times_move_to_one_clock(void **state)
{
    // One host: its clock is finer than the dates.
    assert_range(dated(1000, 50 * SECOND), dated(1007, 56 * SECOND + 5), 50 * SECOND,
                 56 * SECOND + 5);
    // Two hosts: the one that began first gives the clock.
    assert_range(dated(1007, 9000 * SECOND), dated(1000, 50 * SECOND), 50 * SECOND, 57 * SECOND);
    // No times at all.
    assert_range(dated(0, 0), dated(1000, 50 * SECOND), 50 * SECOND, 50 * SECOND);

    struct profile *corrected = profile_create();

    vector_push(&corrected->clock_points, {1, 7, 60 * SECOND});
    profile_use_clock(corrected, 1);
    profile_add(corrected, &(struct fact){.time = 9});
    assert_range(dated(0, 50 * SECOND), corrected, 50 * SECOND, 60 * SECOND + 2);
}

static void a_part_keeps_its_whole_whichever_comes_first(void **state)
{
    OWNED(profile) *plain = profile_create(), *related = profile_create();
    profile_metric(plain, "cpu");
    metric_id time = profile_metric(related, "time"), cpu = profile_metric(related, "cpu");
    related->metrics.items[cpu].part_of = time;
    OWNED(profile) *merged = merged_from(plain, related);
    assert_int_equal(merged->metrics.items[profile_find_metric(merged, "cpu")].part_of,
                     profile_find_metric(merged, "time"));
    assert_int_equal(profile_default_metric(merged), profile_find_metric(merged, "cpu"));
}

static void metrics_of_other_units_are_refused(void **state)
{
    OWNED(profile) *timed = profile_create(), *counted = profile_create(),
                   *merged = profile_create();
    profile_metric(timed, "cpu");
    profile_define_metric(counted, (struct metric){profile_string(counted, "cpu"), UNIT_COUNT});
    const struct merge_source sources[] = {{timed, "a"}, {counted, "b"}};
    assert_fails_with(profile_merge(merged, sources, 2), "cannot merge b: its metric `cpu`");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_fact_keeps_its_meaning),
        cmocka_unit_test(times_move_to_one_clock),
        cmocka_unit_test(a_part_keeps_its_whole_whichever_comes_first),
        cmocka_unit_test(metrics_of_other_units_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
