// What a writer stores, a reader gives back.
#include <sys/stat.h>

#include "base/clock.h"
#include "profile/reader.h"
#include "profile/schema.h"
#include "profile/writer.h"
#include "recordings.h"

static const struct scan_options everything = {.kinds = SCAN_ALL};

static void assert_same_tables(const struct profile *actual, const struct profile *expected)
{
    assert_int_equal(actual->strings.count, expected->strings.count);
    for (string_id id = 0; id < expected->strings.count; id++)
        assert_string_equal(profile_text(actual, id), profile_text(expected, id));
    for (enum table_kind kind = TABLE_FIRST_OF_ROWS; kind < TABLE_FRAME_NAMINGS; kind++) {
        const struct table *a = schema_table(actual, kind), *b = schema_table(expected, kind);
        assert_int_equal(a->count, b->count);
        assert_memory_equal(a->items, b->items, b->count * table_schemas[kind].row_size);
    }
}

static struct profile *load_path(const char *path)
{
    struct profile *profile = profile_create();
    struct file_contents file;
    assert_ok(file_load(path, &file));
    assert_ok(reader_load(profile, &file));
    return profile;
}

static struct profile *reload(struct profile *profile)
{
    CLEANUP(buffer_deinit) struct buffer recording = recording_of(profile);
    struct profile *loaded = profile_create();
    assert_ok(load_recording(loaded, buffer_bytes(&recording)));
    return loaded;
}

static void check_round_trip(uint64_t seed, size_t rows, size_t facts)
{
    OWNED(profile) *profile = profile_create();
    CLEANUP(known_facts_deinit) struct known_facts known = {0};
    grow_tables(profile, &seed, rows);
    while (known.count < facts)
        add_random_fact(&known, profile, &seed, UINT64_MAX);
    assert_scan_gives(profile, everything, &known);

    OWNED(profile) *loaded = reload(profile);
    assert_same_tables(loaded, profile);
    assert_scan_gives(loaded, everything, &known);

    OWNED(profile) *copy = reload(loaded);
    assert_same_tables(copy, profile);
    assert_scan_gives(copy, everything, &known);
}

static void every_row_and_fact_comes_back(void **state)
{
    check_round_trip(0, 0, 0);
    for (uint64_t seed = 1; seed <= 40; seed++)
        check_round_trip(seed << 32, seed, seed * seed);
}

static void tables_and_facts_span_sections_and_blocks(void **state)
{
    check_round_trip(1, 20000, BLOCK_MAX_FACTS + 1);
}

static void huge_strings_are_cut_and_still_load(void **state)
{
    OWNED(profile) *profile = profile_create();
    size_t length = PROFILE_MAX_STRING_LENGTH + 1;
    AUTO_FREE char *text = memset(NEW_ARRAY(char, length + 1), 'x', length);
    string_id first = profile_string(profile, text);
    text[length - 1] = 'y';
    assert_int_equal(profile_string(profile, text), first);
    profile_marker(profile, "in a second chunk");
    OWNED(profile) *loaded = reload(profile);
    assert_same_tables(loaded, profile);
    assert_int_equal(strlen(profile_text(loaded, first)), PROFILE_MAX_STRING_LENGTH);
}

static void await_facts(const char *path, size_t blocks)
{
    for (uint64_t deadline = clock_now() + 60 * SECOND;; usleep(20000)) {
        OWNED(profile) *profile = load_path(path);
        if (profile->blocks.count == blocks)
            return;
        assert_true(clock_now() < deadline);
    }
}

static void a_running_writer_stores_news_and_late_names(void **state)
{
    AUTO_FREE char *path = scratch_path("live.sonde");
    OWNED(profile) *profile = profile_create();
    CLEANUP(known_facts_deinit) struct known_facts known = {0};
    OWNED(writer) *writer = NULL;
    assert_ok(writer_create(path, profile, &writer));
    assert_ok(writer_start(writer));
    uint64_t seed = 3;
    for (size_t round = 1; round <= 3; round++) {
        profile_lock(profile);
        grow_tables(profile, &seed, 30);
        add_random_fact(&known, profile, &seed, SECOND);
        profile_unlock(profile);
        if (round < 3)
            await_facts(path, round);
    }
    assert_ok(writer_finish(writer));
    OWNED(profile) *loaded = load_path(path);
    assert_same_tables(loaded, profile);
    assert_scan_gives(loaded, everything, &known);
    assert_int_equal(writer_size(writer), loaded->file.bytes.size);
}

static size_t size_with_frames(bool named_late)
{
    OWNED(profile) *profile = profile_create();
    site_id site = profile_unnamed_site(profile, 0, 0);
    for (uint64_t i = 1; i < 1000; i++) {
        frame_id frame = profile_frame(profile, (struct frame){i, .site = named_late ? 0 : site});
        if (named_late)
            profile_name_frame(profile, frame, site);
    }
    CLEANUP(buffer_deinit) struct buffer recording = recording_of(profile);
    return recording.count;
}

static void a_name_given_before_its_frame_is_stored_takes_no_room(void **state)
{
    assert_int_equal(size_with_frames(true), size_with_frames(false));
}

static void frames_that_were_never_named_get_their_address(void **state)
{
    OWNED(profile) *profile = profile_create();
    module_id module = profile_module(profile, "/lib/libc.so.6", NULL, MODULE_USER);
    frame_id frame = profile_frame(profile, (struct frame){0x27190, module});
    OWNED(profile) *loaded = reload(profile);
    struct site site = loaded->sites.items[loaded->frames.items[frame].site];
    struct function function = loaded->functions.items[site.function];
    assert_string_equal(profile_text(loaded, function.name), "libc.so.6+0x27190");
    assert_int_equal(function.flags, FUNCTION_UNNAMED);
}

static void properties_attributes_and_metrics_are_found_by_name(void **state)
{
    OWNED(profile) *profile = profile_create();
    assert_int_equal(profile_default_metric(profile), 0);
    metric_id time = profile_metric(profile, "time");
    metric_id cpu = profile_define_metric(
        profile, (struct metric){.name = profile_string(profile, "cpu"), .part_of = time});
    assert_int_equal(profile_metric(profile, "cpu"), cpu);
    assert_int_equal(profile_default_metric(profile), time);
    profile_set_text(profile, PROPERTY_DEFAULT_METRIC, "time");
    profile_set_text(profile, PROPERTY_DEFAULT_METRIC, "cpu");
    attribute_id list = profile_real(profile, profile_integer(profile, 0, "a", -5), "b", 0.25);

    OWNED(profile) *loaded = reload(profile);
    assert_int_equal(profile_default_metric(loaded), cpu);
    assert_int_equal(loaded->metrics.items[time].unit, UNIT_NANOSECONDS);
    assert_int_equal(profile_get_integer(loaded, PROPERTY_DEFAULT_METRIC, 9), 9);
    assert_string_equal(profile_get_text(loaded, PROPERTY_COMMAND), "");
    assert_int_equal(profile_find_attribute(loaded, list, "a")->integer, -5);
    assert_true(profile_find_attribute(loaded, list, "b")->real == 0.25);
    assert_null(profile_find_attribute(loaded, list, "c"));
    struct fact fact = {.weights = (struct weight[]){{cpu, 3}, {time, 4}}, .weight_count = 2};
    assert_int_equal(fact_weight(loaded, &fact, cpu), 3);
    assert_int_equal(fact_weight(loaded, &fact, time), 7);
}

// Returns where the earlier one went.
static char *write_titled(const char *path, const char *title, bool abandon)
{
    OWNED(profile) *profile = profile_create();
    profile_set_text(profile, PROPERTY_COMMAND, title);
    OWNED(writer) *writer = NULL;
    assert_ok(writer_create(path, profile, &writer));
    if (abandon)
        writer_abandon(writer);
    else
        assert_ok(writer_finish(writer));
    return writer_earlier_path(writer) ? string_copy(writer_earlier_path(writer)) : NULL;
}

static void assert_titled(const char *path, const char *title)
{
    OWNED(profile) *profile = load_path(path);
    assert_string_equal(profile_get_text(profile, PROPERTY_COMMAND), title);
}

static void no_earlier_recording_is_lost(void **state)
{
    AUTO_FREE char *path = scratch_path("again.sonde");
    assert_null(write_titled(path, "never began", true));
    assert_int_equal(access(path, F_OK), -1);
    assert_null(write_titled(path, "first", false));
    AUTO_FREE char *first = write_titled(path, "second", false);
    AUTO_FREE char *second = write_titled(path, "third", false);
    assert_null(write_titled(path, "never began", true));
    assert_titled(first, "first");
    assert_titled(second, "second");
    assert_titled(path, "third");
}

static void only_the_owner_can_read_it(void **state)
{
    AUTO_FREE char *path = scratch_path("private.sonde");
    mode_t mask = umask(0);
    assert_null(write_titled(path, "", false));
    umask(mask);
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    assert_int_equal(status.st_mode & 0777, 0600);
}

static void a_place_that_cannot_be_written_fails_at_once(void **state)
{
    OWNED(profile) *profile = profile_create();
    AUTO_FREE char *folder = scratch_path("."), *missing = scratch_path("missing/a.sonde");
    struct writer *writer = NULL;
    assert_fails_with(writer_create(folder, profile, &writer), "is a directory");
    assert_fails_with(writer_create(missing, profile, &writer), "No such file");
    assert_null(writer);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_row_and_fact_comes_back),
        cmocka_unit_test(tables_and_facts_span_sections_and_blocks),
        cmocka_unit_test(huge_strings_are_cut_and_still_load),
        cmocka_unit_test(a_running_writer_stores_news_and_late_names),
        cmocka_unit_test(a_name_given_before_its_frame_is_stored_takes_no_room),
        cmocka_unit_test(frames_that_were_never_named_get_their_address),
        cmocka_unit_test(properties_attributes_and_metrics_are_found_by_name),
        cmocka_unit_test(no_earlier_recording_is_lost),
        cmocka_unit_test(only_the_owner_can_read_it),
        cmocka_unit_test(a_place_that_cannot_be_written_fails_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
