// Recordings that are cut short, damaged, past a limit or from a later release.
#include "profile/schema.h"
#include "recordings.h"

#define BYTES(...)                                                                                 \
    ((struct bytes){(const uint8_t[]){__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__})})
#define FACTS_PER_BLOCK 5

static struct buffer small_recording(uint64_t seed, struct known_facts *known)
{
    OWNED(profile) *profile = profile_create();
    grow_tables(profile, &seed, 3);
    for (size_t i = 1; i <= 4 * FACTS_PER_BLOCK; i++) {
        add_random_fact(known, profile, &seed, 100000);
        if (i % FACTS_PER_BLOCK == 0)
            profile_seal(profile);
    }
    return recording_of(profile);
}

static size_t facts_wholly_before(struct bytes recording, size_t offset)
{
    struct cursor file = cursor_at(recording, sizeof(struct recording_header));
    size_t count = 0;
    for (struct chunk chunk; chunk_decode(&file, &chunk) == CHUNK_WHOLE;)
        if (chunk.kind == CHUNK_FACTS && file.at <= recording.data + offset)
            count += FACTS_PER_BLOCK;
    return count;
}

static void assert_opens_with(struct bytes recording, struct known_facts known, size_t count,
                              const char *note)
{
    OWNED(profile) *profile = profile_create();
    assert_ok(load_recording(profile, recording));
    known.count = count;
    assert_scan_gives(profile, (struct scan_options){SCAN_ALL}, &known);
    assert_non_null(strstr(profile_text(profile, vector_last(&profile->notes)->text), note));
}

static void assert_refused(struct bytes recording, const char *words)
{
    OWNED(profile) *profile = profile_create();
    assert_fails_with(load_recording(profile, recording), words);
}

static void a_cut_anywhere_keeps_the_whole_chunks_and_says_so(void **state)
{
    CLEANUP(known_facts_deinit) struct known_facts known = {0};
    CLEANUP(buffer_deinit) struct buffer whole = small_recording(1, &known);
    for (size_t size = 0; size < whole.count; size++) {
        struct bytes cut = {whole.items, size};
        if (size < sizeof(struct recording_header))
            assert_refused(cut, "does not start as a sonde recording");
        else
            assert_opens_with(cut, known, facts_wholly_before(buffer_bytes(&whole), size),
                              "cut short");
    }
}

static void a_flipped_bit_anywhere_is_noticed(void **state)
{
    CLEANUP(known_facts_deinit) struct known_facts known = {0};
    CLEANUP(buffer_deinit) struct buffer file = small_recording(2, &known);
    for (size_t at = 0; at < file.count; at++) {
        size_t sound = facts_wholly_before(buffer_bytes(&file), at);
        file.items[at] ^= 1 << at % 8;
        if (at < sizeof(struct recording_header))
            assert_refused(buffer_bytes(&file), at < 8 ? "does not start" : "format version");
        else if (!sound)
            assert_refused(buffer_bytes(&file), "damaged at byte");
        else // With its end chunk spoiled, a file may well look unfinished.
            assert_opens_with(buffer_bytes(&file), known, sound,
                              sound < known.count ? "damaged at byte" : "the recording is");
        file.items[at] ^= 1 << at % 8;
    }
}

static void data_after_the_end_is_reported(void **state)
{
    CLEANUP(known_facts_deinit) struct known_facts known = {0};
    CLEANUP(buffer_deinit) struct buffer file = small_recording(3, &known);
    buffer_add_string(&file, RECORDING_MAGIC);
    assert_opens_with(buffer_bytes(&file), known, known.count, "data follows the end");
}

static void what_a_later_release_adds_is_skipped(void **state)
{
    CLEANUP(buffer_deinit) struct buffer loose = {0};
    loose_add_chunk(&loose, 99, BYTES(1, 2), BYTES(3, 4));
    loose_add_chunk(&loose, CHUNK_ROWS, BYTES(5),
                    BYTES(TABLE_KINDS, 1, 2, 9, 9,                     // a new table
                          TABLE_TRACKS, 1, 5, 0, TRACK_CPU, 3, 0, 9)); // a new column
    // Two facts, of which the first has a new kind, and the second a value in a new column.
    loose_add_chunk(&loose, CHUNK_FACTS, BYTES(0, 2, 0x81, 0x40, 7, 9, 1, 1, /* more: */ 9),
                    BYTES(4, 13, 0x80, 0x80, 0x10, 2, 7, 2, 2, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0,
                          /* more: */ 1, 9));
    loose_add_chunk(&loose, CHUNK_END, (struct bytes){0}, (struct bytes){0});
    CLEANUP(buffer_deinit) struct buffer file = recording_from_loose(buffer_bytes(&loose));
    OWNED(profile) *profile = profile_create();
    assert_ok(load_recording(profile, buffer_bytes(&file)));
    assert_int_equal(profile->notes.count, 1);
    assert_int_equal(profile->tracks.items[1].number, 3);
    struct fact expected = {FACT_SAMPLE, .track = 1, .time = 9};
    assert_scan_gives(profile, (struct scan_options){~0U}, &(struct known_facts){&expected, 1});
}

static struct error *load_chain(enum table_kind kind, size_t length, bool linked)
{
    OWNED(profile) *profile = profile_create();
    schema_add_rows(profile, kind, length);
    for (const struct column_schema *column = table_schemas[kind].columns; column->size; column++)
        for (size_t row = 1; linked && column->refers_to == kind && row <= length; row++)
            column_set(column, schema_row(profile, kind, row), row - 1);
    CLEANUP(buffer_deinit) struct buffer file = recording_of(profile);
    OWNED(profile) *loaded = profile_create();
    return load_recording(loaded, buffer_bytes(&file));
}

static void limits_hold_to_the_row(void **state)
{
    static const size_t depths[TABLE_KINDS] = {[TABLE_STACKS] = 100000,
                                               [TABLE_SITES] = 1000,
                                               [TABLE_TRACKS] = 16,
                                               [TABLE_METRICS] = 8,
                                               [TABLE_ATTRIBUTES] = 256};
    for (enum table_kind kind = 0; kind < TABLE_KINDS; kind++) {
        if (!depths[kind])
            continue;
        assert_ok(load_chain(kind, depths[kind], true));
        assert_fails_with(load_chain(kind, depths[kind] + 1, true), "deeper than the limit");
    }
    assert_ok(load_chain(TABLE_METRICS, PROFILE_MAX_METRICS - 1, false));
    assert_fails_with(load_chain(TABLE_METRICS, PROFILE_MAX_METRICS, false), "limit of 65536");
}

static void a_small_file_cannot_claim_huge_tables(void **state)
{
    size_t size = 16 * MIB;
    CLEANUP(buffer_deinit) struct buffer body = {0};
    CLEANUP(buffer_deinit) struct buffer loose = {0};
    buffer_add_uleb(&body, TABLE_ATTRIBUTES);
    buffer_add_uleb(&body, size);
    buffer_add_uleb(&body, size);
    vector_extend(&body, body.count + size);
    loose_add_chunk(&loose, CHUNK_ROWS, (struct bytes){0}, buffer_bytes(&body));
    CLEANUP(buffer_deinit) struct buffer file = recording_from_loose(buffer_bytes(&loose));
    assert_refused(buffer_bytes(&file), "far more than a file of its size");
}

static void a_small_file_cannot_claim_huge_names(void **state)
{
    OWNED(profile) *profile = profile_create();
    AUTO_FREE char *path = memset(NEW_ARRAY(char, MIB + 1), 'x', MIB);
    path[MIB - 2] = '/';
    module_id module = profile_module(profile, path, NULL, MODULE_USER);
    for (uint64_t address = 0; address < 1000; address++)
        profile_frame(profile, (struct frame){address, module});
    CLEANUP(buffer_deinit) struct buffer file = recording_of(profile);
    assert_refused(buffer_bytes(&file), "far more than a file of its size");
}

static void damage_behind_good_checksums_does_no_harm(void **state)
{
    size_t accepted = 0, refused = 0;
    for (uint64_t origin = 0, seed = 0; origin < 20; origin++) {
        CLEANUP(known_facts_deinit) struct known_facts known = {0};
        CLEANUP(buffer_deinit) struct buffer sound = small_recording(origin << 32, &known);
        for (int round = 0; round < 300; round++) {
            CLEANUP(buffer_deinit) struct buffer loose = loose_from_recording(buffer_bytes(&sound));
            random_damage(&seed, loose.items, loose.count);
            CLEANUP(buffer_deinit) struct buffer file = recording_from_loose(buffer_bytes(&loose));
            ++*(survey_recording(buffer_bytes(&file)) ? &accepted : &refused);
        }
    }
    assert_true(accepted > 200 && refused > 200);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cut_anywhere_keeps_the_whole_chunks_and_says_so),
        cmocka_unit_test(a_flipped_bit_anywhere_is_noticed),
        cmocka_unit_test(data_after_the_end_is_reported),
        cmocka_unit_test(what_a_later_release_adds_is_skipped),
        cmocka_unit_test(limits_hold_to_the_row),
        cmocka_unit_test(a_small_file_cannot_claim_huge_tables),
        cmocka_unit_test(a_small_file_cannot_claim_huge_names),
        cmocka_unit_test(damage_behind_good_checksums_does_no_harm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
