// Damaged text gives an error or a profile that can be folded and drawn, and never a crash.
#include "support.h"

#include "formats/folded.h"
#include "formats/format.h"
#include "formats/lines.h"
#include "present/flame/flame.h"

extern const struct format folded_format, perf_script_format, stack_dump_format;

static void use(struct profile *profile, uint64_t *seed)
{
    struct selection selection = {.metric = profile_default_metric(profile)};
    CLEANUP(weights_deinit) struct weights weights = {0};
    OWNED(error) *overflow = weights_sum(&weights, profile, &selection);
    if (overflow || !weights_total(&weights, selection.metric))
        return;
    uint64_t bits = random_next(seed);
    struct fold_naming naming = {bits % 3, bits & 4, bits & 8, bits & 16, .lines = bits & 32};
    struct flame_subject subject = {{profile, &weights, selection.metric, naming}, &selection};
    CLEANUP(output_deinit) struct output output = {0};
    assert_ok(output_open(&output, "/dev/null"));
    folded_write(&subject.source, &output);
    assert_true(output.text.count > 0);
    struct flame_options options = FLAME_DEFAULTS;
    options.reversed = bits & 64;
    options.is_chart = bits & 128;
    assert_ok(flame_write(&subject, &options, &output));
}

// Half of the changes put in a byte from elsewhere in the text, which its grammar knows.
static void fuzz(const struct format *format, const char *text)
{
    uint64_t seed = 1;
    assert_true(format->recognises((struct bytes){(const uint8_t *)text, strlen(text)}));
    for (int round = 0; round < 3000; round++) {
        size_t size = round % 4 ? strlen(text) : 1 + random_below(&seed, strlen(text));
        AUTO_FREE uint8_t *bytes = memcpy(NEW_ARRAY(uint8_t, size), text, size);
        if (round % 2)
            random_damage(&seed, bytes, size);
        for (int i = round % 2 ? 0 : 6; i; i--)
            bytes[random_below(&seed, size)] = text[random_below(&seed, size)];
        format->recognises((struct bytes){bytes, size});
        OWNED(profile) *profile = profile_create();
        CLEANUP(lines_deinit) struct lines lines = lines_over((struct bytes){bytes, size});
        OWNED(error) *error = format->import_lines(profile, &lines, &(struct import_options){0});
        profile_seal(profile);
        if (!error)
            use(profile, &seed);
    }
}

static void damaged_folded_stacks(void **state)
{
    fuzz(&folded_format, "# c\nmain;a b;c_[k] 12\nmain;a b 1.25\r\nmain;[truncated] 7\nx 0\n");
    fuzz(&folded_format, "a;b 1 2\na;c 3 0\na 0 4\n");
}

static void damaged_perf_script(void **state)
{
    fuzz(&perf_script_format,
         "java x 1/2 [003] K 4.5:  6 cpu_core/cycles/u: \n\t7f La/b;->c(I)+0x1 (/tmp/perf-1.map)\n"
         "  a.c:12\n\tff [unknown] ([k] (deleted))\n  k[ff]\n\n"
         "  dd 3 4.6: 7 cpu-clock:  40 f<(E)0>::g() (/x)\nb -1          8 s:t: p=1\n\t1 h\n");
    fuzz(&perf_script_format, "app 12 \n\t  40 f\n\t  50 g\n\napp 13 \n\t  40 f\n");
}

static void damaged_stack_dumps(void **state)
{
    fuzz(&stack_dump_format, "CPU ID\n  0 1 :t\n\n  sh\n    a`b+0x1\n    c\n    -  d (1)\n   4\n");
    fuzz(&stack_dump_format, "@m[k, \n    a+1\n,\n\t1f b+2 (/x)\n, c]: 3\n@[]: 4\n@n: 5\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(damaged_folded_stacks),
        cmocka_unit_test(damaged_perf_script),
        cmocka_unit_test(damaged_stack_dumps),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
