// Damages a file of each format. What still imports must make a valid recording, and must export.
#include <fcntl.h>
#include <libdeflate.h>

#include "analyse/selection.h"
#include "formats/format.h"
#include "formats/lines.h"
#include "recordings.h"

static const char callgrind[] =
    "version: 1\ncreator: callgrind\ncmd: a\npid: 4\nthread: 2\npositions: instr line\n"
    "events: Ir D1mr cpu\nob=(1) /a\nfl=(1) a.c\nfn=(1) main\n0x10 3 9 1\n+2 * 4\nfi=(2) b.h\n"
    "cob=(2) ???\ncfi=(2)\ncfn=(2) 0x77\ncalls=2 0x77 -1\n* +1 8 0 3\njcnd=1/2 +3 *\n* *\n"
    "fn=(2)\n-1 5 8 . -3\ntotals: 21\n";

static const char heap[] =
    "heap profile: 2: 80 [3: 99] @ heap_v2/512\n1: 16 [2: 35] @ 0x401001 0x7f0011\n"
    "1: 64 [1: 64] @ 0x401001\nMAPPED_LIBRARIES:\n400000-402000 r-xp 0 00:00 1 /a\n"
    "7f0000-7f1000: /b.so\n";

static const char chrome[] =
    "{\"traceEvents\":[{\"ph\":\"B\",\"name\":\"a\\n\",\"ts\":-1,\"pid\":1,\"tid\":\"t\",\"cat\":"
    "\"c\"},"
    "{\"ph\":\"X\",\"name\":\"b\",\"ts\":4611686018427387.5,\"dur\":4611686018427380,\"bind_id\":1,"
    "\"flow_out\":true,\"args\":{\"n\":-1,\"d\":{\"r\":1e9},\"l\":[1]}},"
    "{\"ph\":\"E\",\"ts\":9,\"pid\":1,\"tid\":\"t\",\"args\":{\"x\":1}},"
    "{\"ph\":\"b\",\"ts\":-4611686018427387,\"id2\":{\"global\":1}},{\"ph\":\"e\",\"ts\":2,\"id\":"
    "1},"
    "{\"ph\":\"s\",\"ts\":1,\"id\":1},{\"ph\":\"f\",\"ts\":2,\"id\":1},"
    "{\"ph\":\"C\",\"name\":\"c\",\"ts\":1,\"args\":{\"a\":0.5,\"b\":4e18}},"
    "{\"ph\":\"M\",\"name\":\"thread_name\",\"args\":{\"name\":\"n\"}},"
    "{\"ph\":\"P\",\"name\":\"ProfileChunk\",\"ts\":1,\"args\":{\"data\":{\"startTime\":1,"
    "\"cpuProfile\":{\"nodes\":[{\"id\":1,\"callFrame\":{\"lineNumber\":3}},{\"id\":2,\"parent\":1}"
    "],"
    "\"samples\":[1,2]},\"timeDeltas\":[4611686018427380,-5]}}}],"
    "\"samples\":[{\"ts\":1,\"sf\":2,\"weight\":3}],"
    "\"stackFrames\":{\"1\":{\"name\":\"f\"},\"2\":{\"parent\":1}}}";

static const struct {
    uint64_t words[17];
    char map[40];
} cpu = {{0, 3, 0, 1000, 0, 2, 3, 0x401000, 0x401010, 9, 1, 2, 0x401001, 0x401010, 0, 1, 0},
         "400000-402000 r-xp 0 00:00 1 /libc.so\n"};

static const struct format *format_named(const char *name)
{
    const struct format *const *format = formats;
    while (strcmp((*format)->name, name) != 0)
        format++;
    return *format;
}

static struct error *import(const struct format *format, struct bytes input,
                            struct profile *profile)
{
    const struct import_options options = {.name = "input"};
    CLEANUP(lines_deinit) struct lines lines = lines_over(input);
    return format->import ? format->import(profile, input, &options)
                          : format->import_lines(profile, &lines, &options);
}

// What is small enough stays in the output's buffer.
static struct error *export(const struct format *format, struct profile *profile,
                            struct buffer *into)
{
    AUTO_CLOSE int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    struct output output = {.fd = nowhere};
    struct error *error =
        format->export(profile, &(struct selection){profile_default_metric(profile)}, &output);
    *into = output.text;
    return error;
}

static bool survives(const struct format *format, struct bytes input)
{
    OWNED(profile) *profile = profile_create();
    if (!format->recognises(input))
        return false;
    OWNED(error) *refusal = import(format, input, profile);
    if (refusal)
        return false;
    for (const struct format *const *other = formats; *other; other++) {
        CLEANUP(buffer_deinit) struct buffer exported = {0};
        if ((*other)->export)
            error_destroy(export(*other, profile, &exported));
    }
    CLEANUP(buffer_deinit) struct buffer recording = recording_of(profile);
    assert_true(survey_recording(buffer_bytes(&recording)));
    return true;
}

// Bytes from elsewhere in the file keep its syntax more often than random ones.
static void damage(uint64_t *seed, uint8_t *bytes, size_t size)
{
    if (!random_below(seed, 3)) {
        random_damage(seed, bytes, size);
        return;
    }
    size_t length = 1 + random_below(seed, MIN(size, 6));
    size_t from = random_below(seed, size - length + 1);
    memmove(bytes + random_below(seed, size - length + 1), bytes + from, length);
}

// SONDE_FUZZ_ROUNDS sets a longer run.
static void fuzz(const char *name, const void *original, size_t original_size)
{
    const struct format *format = format_named(name);
    assert_true(survives(format, (struct bytes){original, original_size}));
    uint64_t seed = 1, rounds = strtoull(getenv("SONDE_FUZZ_ROUNDS") ?: "600", NULL, 10), read = 0;
    for (uint64_t round = 0; round < rounds; round++) {
        size_t size =
            random_below(&seed, 8) ? original_size : 1 + random_below(&seed, original_size);
        AUTO_FREE uint8_t *copy = memcpy(memory_allocate(size, 1), original, size);
        damage(&seed, copy, size);
        read += survives(format, (struct bytes){copy, size});
    }
    assert_in_range(read, rounds / 20, rounds - 1);
}

static void damaged_text(void **state)
{
    fuzz("callgrind", callgrind, strlen(callgrind));
    fuzz("gperftools-heap", heap, strlen(heap));
    fuzz("chrome", chrome, strlen(chrome));
}

static void damaged_cpu_profiles(void **state)
{
    fuzz("gperftools-cpu", &cpu, sizeof cpu);
}

static void damaged_pprof_profiles(void **state)
{
    OWNED(profile) *profile = profile_create();
    assert_ok(import(format_named("callgrind"),
                     (struct bytes){(uint8_t *)callgrind, strlen(callgrind)}, profile));
    assert_ok(import(format_named("gperftools-heap"), (struct bytes){(uint8_t *)heap, strlen(heap)},
                     profile));
    CLEANUP(buffer_deinit) struct buffer packed = {0};
    assert_ok(export(format_named("pprof"), profile, &packed));
    uint8_t message[4 * KIB];
    size_t size = 0;
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    libdeflate_gzip_decompress(inflater, packed.items, packed.count, message, sizeof message,
                               &size);
    libdeflate_free_decompressor(inflater);
    fuzz("pprof", message, size);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(damaged_text),
        cmocka_unit_test(damaged_cpu_profiles),
        cmocka_unit_test(damaged_pprof_profiles),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
