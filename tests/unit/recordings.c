#include "recordings.h"

#include "profile/reader.h"
#include "profile/schema.h"
#include "profile/writer.h"

void known_facts_deinit(struct known_facts *known)
{
    vector_deinit(known);
    arena_deinit(&known->weights);
}

void known_facts_add(struct known_facts *known, struct profile *profile, struct fact fact)
{
    profile_add(profile, &fact);
    size_t size = fact.weight_count * sizeof *fact.weights;
    if (size)
        fact.weights = memcpy(arena_allocate(&known->weights, size), fact.weights, size);
    vector_push(known, fact);
}

// Of every length, and of either sign.
static int64_t random_number(uint64_t *seed)
{
    int64_t number = (int64_t)random_next(seed);
    return number >> random_below(seed, 64);
}

#define ANY(table) ((uint32_t)random_below(seed, profile->table.count))
#define SOME(table) (1 + (uint32_t)random_below(seed, profile->table.count - 1))
#define MAYBE(value) (random_below(seed, 3) ? 0 : (value))
#define EARLY(table) ((uint32_t)random_below(seed, MIN(profile->table.count, 4)))

static void grow_code(struct profile *profile, uint64_t *seed, const char *name)
{
    profile_module(profile, name, MAYBE("c0ffee"), random_below(seed, MODULE_GPU + 1));
    profile_function(profile, (struct function){SOME(strings), ANY(modules), ANY(strings),
                                                random_below(seed, 4)});
    profile_site(profile, (struct site){ANY(sites), SOME(functions), ANY(strings),
                                        (uint32_t)random_number(seed)});
    frame_id frame = profile_frame(profile, (struct frame){random_number(seed) | 1, ANY(modules)});
    profile_name_frame(profile, frame, SOME(sites));
    profile_name_frame(profile, SOME(frames), SOME(sites));
    profile_stack(profile, ANY(stacks), SOME(frames));
}

static void grow_the_rest(struct profile *profile, uint64_t *seed, const char *name)
{
    profile_add_track(profile, (struct track){EARLY(tracks), random_below(seed, TRACK_STREAM + 1),
                                              (uint32_t)random_number(seed), ANY(strings)});
    profile_name_track(profile, SOME(tracks), ANY(strings));
    profile_define_metric(
        profile, (struct metric){SOME(strings), random_below(seed, UNIT_OTHER + 1), ANY(strings),
                                 random_below(seed, 2), random_below(seed, 10), EARLY(metrics)});
    profile_integer(profile, ANY(attributes), "integer", random_number(seed));
    profile_real(profile, ANY(attributes), "real", (double)random_number(seed) / 7);
    profile_label(profile, ANY(attributes), "label", name);
    profile_stack_attribute(profile, ANY(attributes), "stack", ANY(stacks));
    profile_set_integer(profile, name, random_number(seed));
    profile_add_note(profile, name, MAYBE("mend it"));
    vector_push(&profile->clock_points,
                {1 + random_below(seed, 3), random_number(seed), random_number(seed)});
}

void grow_tables(struct profile *profile, uint64_t *seed, size_t count)
{
    while (count--) {
        AUTO_FREE char *name = string_format("\xff\n%lld", (long long)random_number(seed));
        grow_code(profile, seed, name);
        grow_the_rest(profile, seed, name);
    }
}

void add_random_fact(struct known_facts *known, struct profile *profile, uint64_t *seed,
                     uint64_t time_limit)
{
    struct weight weights[FACT_MAX_WEIGHTS];
    struct fact fact = {
        .kind = random_below(seed, FACT_KINDS),
        .track = ANY(tracks),
        .time = random_below(seed, time_limit),
        .stack = MAYBE(ANY(stacks)),
        .name = MAYBE(ANY(strings)),
        .attributes = MAYBE(ANY(attributes)),
        .peer_track = MAYBE(ANY(tracks)),
        .peer_stack = MAYBE(ANY(stacks)),
        .weight_count = random_below(seed, 50) ? random_below(seed, 3) : FACT_MAX_WEIGHTS,
        .weights = weights,
        .low = MAYBE(random_number(seed)),
        .high = MAYBE(random_number(seed)),
    };
    fact.duration = MAYBE(random_below(seed, time_limit - fact.time));
    for (uint32_t i = 0; i < fact.weight_count; i++)
        weights[i] = (struct weight){SOME(metrics), random_number(seed)};
    known_facts_add(known, profile, fact);
}

void assert_same_fact(const struct fact *actual, const struct fact *expected)
{
    assert_non_null(actual);
    assert_memory_equal(actual, expected, offsetof(struct fact, weights));
    assert_int_equal(actual->low, expected->low);
    assert_int_equal(actual->high, expected->high);
    for (uint32_t i = 0; i < expected->weight_count; i++) {
        assert_int_equal(actual->weights[i].metric, expected->weights[i].metric);
        assert_int_equal(actual->weights[i].value, expected->weights[i].value);
    }
}

void assert_scan_gives(struct profile *profile, struct scan_options options,
                       const struct known_facts *expected)
{
    OWNED(scan) *scan = scan_create(profile, options);
    FOR_EACH (fact, expected)
        assert_same_fact(scan_next(scan), fact);
    assert_null(scan_next(scan));
    assert_null(scan_next(scan));
    assert_ok(scan_outcome(scan));
}

struct buffer recording_of(struct profile *profile)
{
    AUTO_FREE char *path = scratch_path("in-memory.sonde");
    OWNED(writer) *writer = NULL;
    assert_ok(writer_create(path, profile, &writer));
    assert_ok(writer_finish(writer));
    CLEANUP(file_contents_deinit) struct file_contents file = {0};
    assert_ok(file_load(path, &file));
    unlink(path);
    struct buffer recording = {0};
    buffer_add(&recording, file.bytes.data, file.bytes.size);
    return recording;
}

struct error *load_recording(struct profile *empty, struct bytes recording)
{
    // A copy of the exact size, so that AddressSanitizer sees a read past its end.
    uint8_t *copy = memcpy(NEW_ARRAY(uint8_t, recording.size), recording.data, recording.size);
    return reader_load(empty, &(struct file_contents){{copy, recording.size}});
}

void loose_add_chunk(struct buffer *loose, uint32_t kind, struct bytes summary, struct bytes body)
{
    buffer_add_uleb(loose, kind);
    buffer_add_uleb(loose, summary.size);
    buffer_add(loose, summary.data, summary.size);
    buffer_add_uleb(loose, body.size);
    buffer_add(loose, body.data, body.size);
}

struct buffer loose_from_recording(struct bytes recording)
{
    struct buffer loose = {0};
    CLEANUP(buffer_deinit) struct buffer body = {0};
    ZSTD_DCtx *decompressor = ZSTD_createDCtx();
    struct cursor file = cursor_at(recording, sizeof(struct recording_header));
    for (struct chunk chunk; chunk_decode(&file, &chunk) == CHUNK_WHOLE;) {
        assert_true(chunk_unpack(decompressor, chunk.packed, chunk.unpacked_size, &body));
        loose_add_chunk(&loose, chunk.kind, chunk.summary, buffer_bytes(&body));
    }
    ZSTD_freeDCtx(decompressor);
    return loose;
}

struct buffer recording_from_loose(struct bytes loose)
{
    struct buffer recording = {0};
    buffer_add_string(&recording, RECORDING_MAGIC);
    buffer_add(&recording, &(uint32_t){RECORDING_VERSION}, sizeof(uint32_t));
    CLEANUP(buffer_deinit) struct buffer scratch = {0};
    ZSTD_CCtx *compressor = ZSTD_createCCtx();
    for (struct cursor cursor = cursor_over(loose); cursor_left(&cursor);) {
        struct chunk chunk = {.kind = cursor_uleb(&cursor)};
        chunk.summary = cursor_bytes(&cursor, cursor_uleb(&cursor));
        struct bytes body = cursor_bytes(&cursor, cursor_uleb(&cursor));
        if (body.size)
            chunk.packed = chunk_pack(compressor, body, &scratch);
        chunk.unpacked_size = body.size;
        chunk_encode(&recording, &chunk);
    }
    ZSTD_freeCCtx(compressor);
    return recording;
}

static void survey_table(const struct profile *profile, enum table_kind kind)
{
    for (const struct column_schema *column = table_schemas[kind].columns; column->size; column++) {
        for (size_t row = 1; row < schema_table(profile, kind)->count; row++) {
            uint64_t value = column_get(column, schema_row(profile, kind, row));
            if (column->refers_to)
                assert_true(value < (column->refers_to == kind
                                         ? row
                                         : schema_table(profile, column->refers_to)->count));
            assert_true(!column->largest || value <= column->largest);
        }
    }
}

static bool survey_facts(struct profile *profile, bool in_time_order)
{
    struct time_range range = profile_time_range(profile);
    OWNED(scan) *scan =
        scan_create(profile, (struct scan_options){SCAN_ALL, .in_time_order = in_time_order});
    for (const struct fact *fact; (fact = scan_next(scan));) {
        assert_true(fact->kind < FACT_KINDS && fact->name < profile->strings.count);
        assert_true(MAX(fact->track, fact->peer_track) < profile->tracks.count);
        assert_true(MAX(fact->stack, fact->peer_stack) < profile->stacks.count);
        assert_true(fact->attributes < profile->attributes.count);
        for (uint32_t i = 0; i < fact->weight_count; i++)
            assert_true(fact->weights[i].metric < profile->metrics.count);
        assert_in_range(fact->time, range.start, range.end);
        assert_in_range(fact->time + fact->duration, fact->time, range.end);
        range.start = in_time_order ? fact->time : range.start;
    }
    OWNED(error) *error = scan_outcome(scan);
    return !error;
}

bool survey_recording(struct bytes recording)
{
    OWNED(profile) *profile = profile_create();
    OWNED(error) *error = load_recording(profile, recording);
    if (error)
        return false;
    for (enum table_kind kind = TABLE_FIRST_OF_ROWS; kind < TABLE_KINDS; kind++)
        survey_table(profile, kind);
    for (frame_id frame = 1; frame < profile->frames.count; frame++)
        assert_int_not_equal(profile->frames.items[frame].site, 0);
    bool is_sound = survey_facts(profile, false);
    assert_int_equal(survey_facts(profile, true), is_sound);
    return is_sound;
}
