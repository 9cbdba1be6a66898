// Damages perf's records and files. What still imports must make a valid recording.
#include <fcntl.h>
#include <zstd.h>

#include "formats/format.h"
#include "perf/layout.h"
#include "recordings.h"

#define WORDS(...)                                                                                 \
    (struct bytes)                                                                                 \
    {                                                                                              \
        (const uint8_t *)(const uint64_t[]){__VA_ARGS__}, sizeof(uint64_t[])                       \
        {                                                                                          \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }
#define TASK (7ULL << 32 | 7)
#define NAME 0x6f732e612fULL // "/a.so"
#define ID 5
#define TRAILER(time) TASK, time, ID

static const struct perf_event_attr attributes = {
    .size = sizeof attributes,
    .sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                   PERF_SAMPLE_READ | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_RAW |
                   PERF_SAMPLE_BRANCH_STACK | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
    .read_format = PERF_FORMAT_GROUP | PERF_FORMAT_ID,
    .sample_regs_user = 0x1c0,
    .sample_id_all = true,
};

static void add_record(struct buffer *into, uint32_t type, uint16_t misc, struct bytes body)
{
    struct perf_event_header header = {type, misc, sizeof header + body.size};
    buffer_add(into, &header, sizeof header);
    buffer_add(into, body.data, body.size);
}

static void add_sample(struct buffer *into, uint64_t time)
{
    add_record(into, PERF_RECORD_SAMPLE, PERF_RECORD_MISC_KERNEL,
               WORDS(ID, -9000, TASK, time, /* counts */ 1, 100 * time, ID, /* chain */ 4,
                     PERF_CONTEXT_KERNEL, -9000, PERF_CONTEXT_USER, 0x1010, /* raw */ 4,
                     /* branches */ 1, 0, 0, 0, /* registers */ PERF_SAMPLE_REGS_ABI_64, 0x8000,
                     0x8000, 0x3010, /* stack */ 16, 0x8010, 0x1020, 16));
}

static void add_kernels_records(struct buffer *into)
{
    uint16_t user = PERF_RECORD_MISC_USER;
    add_record(into, PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC, WORDS(TASK, NAME, TRAILER(1)));
    add_record(into, PERF_RECORD_MMAP, user, WORDS(TASK, 0x1000, 0x1000, 0, NAME, TRAILER(2)));
    add_record(into, PERF_RECORD_MMAP2, user,
               WORDS(TASK, 0x3000, 0x1000, 0, 0, 0, 0, 0, /* "//" */ 0x2f2f, TRAILER(2)));
    add_record(into, PERF_RECORD_FORK, 0, WORDS(TASK + 1, TASK + 1, 3, TRAILER(3)));
    add_sample(into, 5);
    add_record(into, PERF_RECORD_LOST, 0, WORDS(ID, 3, TRAILER(6)));
    add_sample(into, 4);
    add_record(into, PERF_RECORD_EXIT, 0, WORDS(TASK, TASK, 9, TRAILER(9)));
}

static void add_records(struct buffer *into)
{
    CLEANUP(buffer_deinit) struct buffer plain = {0};
    uint8_t packed[512];
    add_kernels_records(into);
    add_record(into, RECORD_FINISHED_ROUND, 0, (struct bytes){0});
    add_sample(&plain, 10);
    add_record(
        into, RECORD_COMPRESSED, 0,
        (struct bytes){packed, ZSTD_compress(packed, sizeof packed, plain.items, plain.count, 1)});
    add_record(into, RECORD_EVENT_UPDATE, 0, WORDS(2, ID, NAME));
    add_record(into, RECORD_BUILD_ID, 0, WORDS(~0ULL, 1, 2, 0xffULL << 32, NAME));
    add_record(into, RECORD_FEATURE, 0, WORDS(/* the command */ 11, 8ULL << 32 | 1, NAME));
}

static void add_words(struct buffer *into, struct bytes words)
{
    buffer_add(into, words.data, words.size);
}

static void make_pipe(struct buffer *pipe)
{
    buffer_add_string(pipe, "PERFILE2");
    add_words(pipe, WORDS(16));
    for (uint64_t id = ID; id <= ID + 1; id++) {
        CLEANUP(buffer_deinit) struct buffer event = {0};
        buffer_add(&event, &attributes, sizeof attributes);
        add_words(&event, WORDS(id));
        add_record(pipe, RECORD_ATTRIBUTES, 0, buffer_bytes(&event));
    }
    add_records(pipe);
}

static void make_file(struct buffer *file)
{
    CLEANUP(buffer_deinit) struct buffer records = {0};
    add_records(&records);
    uint64_t header = 104, event = sizeof attributes + 16, data = header + WORD_SIZE + event;
    uint64_t features = data + records.count + 32, host_and_names = 1 << 3 | 1 << 12;
    buffer_add_string(file, "PERFILE2");
    add_words(file, WORDS(header, event, header + WORD_SIZE, event, data, records.count, 0, 0,
                          host_and_names, 0, 0, 0, ID));
    buffer_add(file, &attributes, sizeof attributes);
    add_words(file, WORDS(header, WORD_SIZE));
    buffer_add(file, records.items, records.count);
    add_words(file, WORDS(features, 8, features + 8, 24, 0x68ULL << 32 | 4, 1, 8ULL << 32, NAME));
}

static bool imports(const char *path, struct bytes contents)
{
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    assert_true(file_write_all(fd, contents) && ftruncate(fd, (off_t)contents.size) == 0);
    OWNED(profile) *profile = NULL;
    OWNED(error) *refusal = format_load(path, (struct import_options){0}, &profile);
    if (refusal)
        return false;
    CLEANUP(buffer_deinit) struct buffer recording = recording_of(profile);
    assert_true(survey_recording(buffer_bytes(&recording)));
    return true;
}

static uint64_t fuzz_rounds(void)
{
    return strtoull(getenv("SONDE_FUZZ_ROUNDS") ?: "1000", NULL, 10);
}

// In a block of its own size, so that a sanitizer sees any read past it.
static uint8_t *damaged_copy(uint64_t *seed, const struct buffer *original, size_t *size)
{
    *size = random_below(seed, 8) ? original->count : 1 + random_below(seed, original->count);
    uint8_t *copy = memcpy(memory_allocate(*size, 1), original->items, *size);
    random_damage(seed, copy, *size);
    return copy;
}

static void fuzz(void (*make)(struct buffer *))
{
    AUTO_FREE char *path = scratch_path("perf.data");
    CLEANUP(buffer_deinit) struct buffer original = {0};
    make(&original);
    assert_true(imports(path, buffer_bytes(&original)));
    uint64_t seed = 1, read = 0;
    for (uint64_t round = 0; round < fuzz_rounds(); round++) {
        size_t size;
        AUTO_FREE uint8_t *copy = damaged_copy(&seed, &original, &size);
        read += imports(path, (struct bytes){copy, size});
    }
    assert_in_range(read, fuzz_rounds() / 4, fuzz_rounds() - 1);
}

static void damaged_files(void **state)
{
    fuzz(make_file);
}

static void damaged_pipes(void **state)
{
    fuzz(make_pipe);
}

static void a_sample_with_every_field_decodes(void **state)
{
    CLEANUP(buffer_deinit) struct buffer bytes = {0};
    add_sample(&bytes, 5);
    struct record record;
    struct record_count count;
    assert_true(record_decode(buffer_bytes(&bytes), &attributes, &record));
    assert_int_equal(record.time, 5);
    assert_int_equal(record_chain(&record.sample, PERF_CONTEXT_USER).size, WORD_SIZE);
    assert_int_equal(record_registers(&record.sample).value[REGISTER_PC], 0x3010);
    assert_int_equal(record.sample.stack.size, 16);
    assert_true(record_count(&record.sample, attributes.read_format, 0, &count));
    assert_true(count.id == ID && count.value == 500);
    assert_false(record_count(&record.sample, attributes.read_format, 1, &count));
}

static void assert_inside(struct bytes part, struct bytes whole)
{
    assert_true(!part.size ||
                (part.data >= whole.data && part.data + part.size <= whole.data + whole.size));
}

static void damaged_records_stay_in_their_bytes(void **state)
{
    CLEANUP(buffer_deinit) struct buffer original = {0};
    add_sample(&original, 5);
    uint64_t seed = 1;
    for (uint64_t round = 0; round < 50 * fuzz_rounds(); round++) {
        struct bytes bytes;
        AUTO_FREE uint8_t *copy = damaged_copy(&seed, &original, &bytes.size);
        bytes.data = copy;
        *copy = round % 2 ? PERF_RECORD_SAMPLE : random_below(&seed, PERF_RECORD_MAX);
        struct perf_event_attr other = attributes;
        random_damage(&seed, (uint8_t *)&other, sizeof other);
        struct record record;
        record_identifier(bytes);
        if (!record_decode(bytes, &other, &record) || record.type != PERF_RECORD_SAMPLE)
            continue;
        record_registers(&record.sample);
        record_count(&record.sample, other.read_format, round % 3, &(struct record_count){0});
        assert_inside(record_chain(&record.sample, PERF_CONTEXT_USER), bytes);
        assert_inside(record.sample.raw, bytes);
        assert_inside(record.sample.stack, bytes);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sample_with_every_field_decodes),
        cmocka_unit_test(damaged_records_stay_in_their_bytes),
        cmocka_unit_test(damaged_files),
        cmocka_unit_test(damaged_pipes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
