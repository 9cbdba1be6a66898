#include "base/clock.h"
#include "cli/options.h"
#include "support.h"

struct settings {
    bool all;
    const char *title, *colour;
    struct words events;
    uint64_t frequency, delay;
    double width;
    int sort;
};

#define FIELD(name) offsetof(struct settings, name)

static const struct command_option options[] = {
    {"all", 'a', NULL, OPTION_FLAG, FIELD(all)},
    {NULL, 'g', NULL, OPTION_IGNORED},
    {"title", 0, "TEXT", OPTION_TEXT, FIELD(title)},
    {"colour", 0, "[WHEN]", OPTION_TEXT, FIELD(colour)},
    {"event", 'e', "NAME", OPTION_LIST, FIELD(events)},
    {"freq", 'F', "HZ", OPTION_COUNT, FIELD(frequency)},
    {"delay", 0, "TIME", OPTION_DURATION, FIELD(delay)},
    {"width", 0, "N", OPTION_REAL, FIELD(width)},
    {"sort", 0, "symbol|sym|dso", OPTION_CHOICE, FIELD(sort)},
    {0},
};

#define COMMAND(...)                                                                               \
    {                                                                                              \
        .name = "test", .settings_size = sizeof(struct settings), .groups = groups,                \
        .defaults = &defaults, __VA_ARGS__                                                         \
    }
static const struct option_group groups[] = {{"Options", options}, {0}};
static const struct settings defaults = {.frequency = 999};
static const struct command reader = COMMAND(.max_operands = 1);
static const struct command collector = COMMAND(.is_collector = true);
static const struct command script = COMMAND(.single_dash_names = true);

struct line {
    char *text;
    VECTOR(char *) words;
    struct parsed_options parsed;
    const struct settings *settings;
};

static void line_deinit(struct line *line)
{
    parsed_options_deinit(&line->parsed);
    vector_deinit(&line->words);
    free(line->text);
}

static struct error *parse(struct line *line, const struct command *command, const char *text)
{
    *line = (struct line){string_format("test %s", text)};
    for (char *rest = line->text; rest;)
        vector_push(&line->words, strsep(&rest, " "));
    vector_push(&line->words, NULL);
    struct error *error =
        options_parse(&line->parsed, command, (int)line->words.count - 1, line->words.items);
    line->settings = line->parsed.invocation.settings;
    return error;
}

static void assert_refused(const char *text, const char *words)
{
    CLEANUP(line_deinit) struct line line;
    assert_fails_with(parse(&line, &reader, text), words);
}

static void every_type_is_stored(void **state)
{
    CLEANUP(line_deinit) struct line line;
    assert_ok(parse(&line, &reader,
                    "-agF99 --title=-x file -e a --event b --delay 1.5 --width -2.5 --sort sym "
                    "--colour"));
    const struct settings *settings = line.settings;
    assert_true(settings->all && settings->width == -2.5);
    assert_int_equal(settings->frequency, 99);
    assert_string_equal(settings->title, "-x");
    assert_string_equal(settings->colour, "");
    assert_int_equal(settings->events.count, 2);
    assert_string_equal(settings->events.items[1], "b");
    assert_int_equal(settings->delay, 1500 * MILLISECOND);
    assert_int_equal(settings->sort, 1);
    assert_int_equal(line.parsed.invocation.operand_count, 1);
    assert_string_equal(line.parsed.invocation.operands[0], "file");
}

static void a_collector_leaves_its_targets_options_alone(void **state)
{
    CLEANUP(line_deinit) struct line line;
    assert_ok(parse(&line, &collector, "-g ls -a --help"));
    assert_false(line.settings->all || line.parsed.wants_help);
    assert_int_equal(line.settings->frequency, 999);
    assert_int_equal(line.parsed.invocation.operand_count, 3);
    assert_null(line.parsed.invocation.operands[3]);
}

static void a_script_takes_names_after_one_dash(void **state)
{
    CLEANUP(line_deinit) struct line line;
    assert_ok(parse(&line, &script, "-title x -h"));
    assert_string_equal(line.settings->title, "x");
    assert_true(line.parsed.wants_help);
}

static void a_mistake_is_named(void **state)
{
    assert_refused("-az", "there is no option -z");
    assert_refused("--titel=x", "no option --titel (did you mean --title?)");
    assert_refused("--all=1", "--all takes no value");
    assert_refused("-F", "-F needs a value: HZ");
    assert_refused("--freq -1", "--freq takes a whole number, not '-1'");
    assert_refused("-F 18446744073709551616", "a whole number");
    assert_refused("--width nan", "takes a number");
    assert_refused("--sort s", "takes symbol|sym|dso, not 's'");
    assert_refused("one two", "'two' is one argument too many");
}

static void durations_have_units(void **state)
{
    const char *minutes[] = {"60", "60s", "1m", "6e4ms", "60000000us", "6e10ns"};
    const char *wrong[] = {"", "s", "-1", "1 s", "1d", "nan", "inf", "1e30"};
    uint64_t time;
    for (size_t i = 0; i < ARRAY_LENGTH(minutes); i++)
        assert_true(parse_duration(minutes[i], &time) && time == 60 * SECOND);
    for (size_t i = 0; i < ARRAY_LENGTH(wrong); i++)
        assert_false(parse_duration(wrong[i], &time));
}

static void any_line_is_parsed_or_explained(void **state)
{
    const struct command *kinds[] = {&reader, &collector, &script};
    size_t accepted = 0, refused = 0;
    for (uint64_t round = 0, seed = 0; round < 30000; round++) {
        char text[] = "-agF99 --title=x -e a --delay 1.5ms --sort sym --colour=x --width 1 --";
        for (int left = 2; left; left--)
            text[random_below(&seed, sizeof text - 1)] = "- =:?;Whe\xff"[random_below(&seed, 11)];
        CLEANUP(line_deinit) struct line line;
        OWNED(error) *error = parse(&line, kinds[round % 3], text);
        assert_true(!error || !strstr(error->message, "(null)"));
        ++*(error ? &refused : &accepted);
    }
    assert_true(accepted > 1000 && refused > 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_type_is_stored),
        cmocka_unit_test(a_collector_leaves_its_targets_options_alone),
        cmocka_unit_test(a_script_takes_names_after_one_dash),
        cmocka_unit_test(a_mistake_is_named),
        cmocka_unit_test(durations_have_units),
        cmocka_unit_test(any_line_is_parsed_or_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
