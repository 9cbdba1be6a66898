#include <math.h>

#include "analyse/names.h"
#include "base/text.h"
#include "cli/diff_sides.h"
#include "formats/folded.h"
#include "present/difference.h"
#include "present/page/page.h"

#define ROWS_ON_A_TERMINAL 30
#define NOT_GIVEN UINT64_MAX
#define EXIT_GREW 1

struct settings {
    struct reading_options reading;
    const char *fail_above, *function;
    double drift;
    uint64_t top;
    bool json, normalises, all, full_names;
};

#define FIELD(name) offsetof(struct settings, name)

static const struct command_option options[] = {
    {"fail-above", 0, "PERCENT", OPTION_TEXT, FIELD(fail_above),
     "exit with 1 if the total grew by more than this, and by more than noise"},
    {"function", 'f', "PATTERN", OPTION_TEXT, FIELD(function),
     "list only the functions that match, and apply --fail-above to each"},
    {"drift", 0, "PERCENT", OPTION_REAL, FIELD(drift),
     "how much the machine's speed may differ between runs (default: estimated)"},
    {"normalize", 'n', NULL, OPTION_FLAG, FIELD(normalises),
     "compare shares, for runs of different lengths"},
    {"all", 0, NULL, OPTION_FLAG, FIELD(all), "list the changes within noise too"},
    {"top", 0, "N", OPTION_COUNT, FIELD(top),
     "show N functions, or all with 0 (default: 30 on a terminal, else all)"},
    {"full-names", 0, NULL, OPTION_FLAG, FIELD(full_names), "show C++ parameters"},
    {"json", 0, NULL, OPTION_FLAG, FIELD(json), "write JSON"},
    {0},
};

static struct error *check_usage(const struct settings *settings, struct invocation *invocation,
                                 double *limit)
{
    if (invocation->operand_count != 2 || settings->reading.input)
        return error_create(
            "diff takes two files or folders, the earlier first: sonde diff BEFORE AFTER");
    if (strcmp(invocation->operands[0], "-") == 0 && strcmp(invocation->operands[1], "-") == 0)
        return error_create("only one of the files can be standard input");
    if (settings->drift < 0)
        return error_create("--drift takes a percentage of 0 or more");
    if (!settings->fail_above)
        return NULL;
    char *end;
    *limit = strtod(settings->fail_above, &end) / 100;
    if (end == settings->fail_above || (*end && strcmp(end, "%") != 0) || !(*limit >= 0))
        return error_create("--fail-above takes a percentage, not '%s'", settings->fail_above);
    if (settings->normalises && !settings->function)
        return error_create("with --normalize the total cannot grow, so --fail-above needs "
                            "--function");
    return NULL;
}

static void write_json(struct output *output, const struct difference *difference, size_t most_rows)
{
    CLEANUP(json_deinit) struct json json;
    json_init(&json, output);
    json_begin_object(&json, NULL);
    difference_add_json(&json, difference, most_rows);
    json_end_object(&json);
    json_end_line(&json);
}

static struct error *write_view(const struct settings *settings, struct side *before,
                                struct side *after, const struct difference *difference)
{
    struct output *output = &after->reading.output;
    const char *path = settings->reading.output ? settings->reading.output : "";
    struct difference_view view = {
        .before_name = before->reading.name,
        .after_name = after->reading.name,
        .most_rows = settings->top != NOT_GIVEN         ? settings->top
                     : output->width && !settings->json ? ROWS_ON_A_TERMINAL
                                                        : 0,
        .shows_noise = settings->all || settings->function,
        .full_names = settings->full_names,
    };
    if (settings->json || text_ends_with(path, ".json"))
        write_json(output, difference, view.most_rows);
    else if (text_ends_with(path, ".svg"))
        TRY(difference_write_flame(
            output, difference, &view,
            MIN(folded_style(before->reading.profile), folded_style(after->reading.profile))));
    else if (text_ends_with(path, ".html") || text_ends_with(path, ".htm"))
        TRY(page_write_difference(output, difference, view.before_name, view.after_name));
    else
        difference_write_text(output, difference, &view);
    return output_finish(output);
}

static bool fails(const struct difference *difference, const char *name, struct change change,
                  double limit)
{
    if (change.after - change.before <= limit * fabs(change.before))
        return false;
    CLEANUP(buffer_deinit) struct buffer text = {0};
    difference_describe(&text, difference, change);
    if (change.is_real)
        say("%s grew by more than %g%%: from %s", name, 100 * limit, buffer_string(&text));
    else
        say("%s went from %s, which may be noise; folders of several runs would tell", name,
            buffer_string(&text));
    return change.is_real;
}

static bool check_limit(const struct settings *settings, const struct difference *difference,
                        double limit)
{
    if (!settings->function)
        return fails(difference, "the total", difference->total, limit);
    bool failed = false;
    FOR_EACH (function, &difference->functions)
        failed |= fails(difference, function->name, function->total, limit);
    return failed;
}

static struct error *run(struct invocation *invocation)
{
    const struct settings *settings = invocation->settings;
    double limit = 0;
    struct error *misuse = check_usage(settings, invocation, &limit);
    if (misuse) {
        invocation->exit_status = EXIT_USAGE;
        return misuse;
    }
    CLEANUP(side_deinit) struct side before = {0};
    CLEANUP(side_deinit) struct side after = {0};
    TRY(sides_open(&before, &after, settings->reading, invocation->operands));
    CLEANUP(difference_deinit) struct difference difference = {0};
    difference_init(&difference, &before.study, &after.study,
                    (struct difference_options){.runs_before = before.studies,
                                                .runs_after = after.studies,
                                                .has_drift = !isnan(settings->drift),
                                                .drift = settings->drift / 100,
                                                .has_tolerance = settings->fail_above,
                                                .tolerance = limit,
                                                .normalises = settings->normalises});
    if (settings->function)
        TRY(difference_keep(&difference, settings->function));
    TRY(write_view(settings, &before, &after, &difference));
    if (settings->fail_above && check_limit(settings, &difference, limit))
        invocation->exit_status = EXIT_GREW;
    return NULL;
}

const struct command diff_command = {
    .name = "diff",
    .summary = "show what changed between two profiles",
    .operands = "BEFORE AFTER",
    .description =
        "Lists the functions that grew, shrank, appeared or vanished by more than noise, the "
        "likeliest cause first. Noise is what sampling and a machine's uneven speed explain; "
        "counted metrics have none. BEFORE and AFTER may be folders of repeated runs, whose spread "
        "then shows the noise.\n\n"
        "With -o FILE.svg it draws a differential flame graph, and with -o FILE.html it writes the "
        "web page.",
    .max_operands = 2,
    .settings_size = sizeof(struct settings),
    .defaults = &(const struct settings){.drift = NAN, .top = NOT_GIVEN},
    .groups = (const struct option_group[]){{"Options", options, 0},
                                            READING_GROUPS(struct settings, reading),
                                            {0}},
    .examples =
        (const struct example[]){
            {"sonde diff old.sonde new.sonde", "what changed"},
            {"sonde diff old.sonde new.sonde -o diff.svg", "the same as a flame graph"},
            {"sonde diff old/ new/ --fail-above 5", "a check for CI, on several runs of each"},
            {"sonde diff old.sonde new.sonde --fail-above 10 --function parse",
             "the same for one function and what it calls"},
            {0},
        },
    .run = run,
};
