#include "present/report.h"
#include "binary/image.h"
#include "cli/annotating.h"
#include "present/annotate.h"
#include "present/terminal/browser.h"

#define ROWS_ON_A_TERMINAL 40
#define TREE_PERCENT_LIMIT 1
#define NOT_GIVEN UINT64_MAX

struct settings {
    struct reading_options reading;
    struct annotating_options annotating;
    const char *sort, *function, *source, *assembly;
    bool tree, bottom_up, lines, wakeups, zones, flat, graph, json, tui;
    bool children, no_children, show_samples, full_names;
    double percent_limit; // negative if it is not given
    uint64_t top;
};

#define FIELD(name) offsetof(struct settings, name)

static const struct command_option views[] = {
    {"tree", 0, NULL, OPTION_FLAG, FIELD(tree), "the call tree, from the outermost function down"},
    {"top-down", 0, NULL, OPTION_FLAG, FIELD(tree)},
    {"bottom-up", 0, NULL, OPTION_FLAG, FIELD(bottom_up),
     "the call tree, from the innermost function up"},
    {"function", 'f', "NAME", OPTION_TEXT, FIELD(function),
     "the callers and callees of a function, or of those that match a pattern"},
    {"callers", 0, "NAME", OPTION_TEXT, FIELD(function)},
    {"callees", 0, "NAME", OPTION_TEXT, FIELD(function)},
    {"lines", 0, NULL, OPTION_FLAG, FIELD(lines), "the hot source lines"},
    {"source", 0, "NAME", OPTION_TEXT, FIELD(source), "a function's source, with each line's cost"},
    {"asm", 0, "NAME", OPTION_TEXT, FIELD(assembly),
     "its machine code, with each instruction's cost"},
    {"tui", 0, NULL, OPTION_FLAG, FIELD(tui), "browse the profile in the terminal"},
    {"wakeups", 0, NULL, OPTION_FLAG, FIELD(wakeups), "which thread woke which"},
    {"zones", 0, NULL, OPTION_FLAG, FIELD(zones),
     "the marked zones and frames, and what grew in the slowest frames"},
    {"frames", 0, NULL, OPTION_FLAG, FIELD(zones)},
    {"flat", 0, NULL, OPTION_FLAG, FIELD(flat), "gprof's flat profile, where calls are counted"},
    {"graph", 0, NULL, OPTION_FLAG, FIELD(graph), "gprof's call graph"},
    {"sort", 's', "KEY,...", OPTION_TEXT, FIELD(sort),
     "a row for each symbol, srcline, dso, comm, thread or process"},
    {"json", 0, NULL, OPTION_FLAG, FIELD(json), "write JSON"},
    {0},
};

static const struct command_option layout[] = {
    {"children", 0, NULL, OPTION_FLAG, FIELD(children), "order by total cost, callees included"},
    {"no-children", 0, NULL, OPTION_FLAG, FIELD(no_children), "show only each row's own cost"},
    {"show-nr-samples", 'n', NULL, OPTION_FLAG, FIELD(show_samples), "show numbers of samples"},
    {"percent-limit", 0, "PERCENT", OPTION_REAL, FIELD(percent_limit),
     "leave out smaller rows (default: 0, or 1 in a tree)"},
    {"top", 0, "N", OPTION_COUNT, FIELD(top),
     "show N rows, or all with 0 (default: 40 on a terminal, else all)"},
    {"full-names", 0, NULL, OPTION_FLAG, FIELD(full_names),
     "show C++ parameters, and the folders of source files"},
    {"stdio", 0, NULL, OPTION_IGNORED, 0, "accepted, as in perf"},
    {"call-graph", 'g', "TYPE", OPTION_IGNORED, 0, "accepted, as in perf; see --tree"},
    {0},
};

static struct error *parse_sort_key(const char *key, unsigned *by)
{
    static const struct {
        const char *name;
        enum tally_by by;
    } keys[] = {
        {"symbol", BY_FUNCTION}, {"sym", BY_FUNCTION},     {"function", BY_FUNCTION},
        {"srcline", BY_LINE},    {"line", BY_LINE},        {"dso", BY_MODULE},
        {"module", BY_MODULE},   {"comm", BY_THREAD_NAME}, {"thread", BY_THREAD},
        {"tid", BY_THREAD},      {"pid", BY_THREAD}, // perf's key of this name is by thread too
        {"process", BY_PROCESS}, {"tgid", BY_PROCESS},     {"overhead", 0},
    };
    for (size_t i = 0; i < ARRAY_LENGTH(keys); i++) {
        if (strcmp(key, keys[i].name) == 0) {
            *by |= keys[i].by;
            return NULL;
        }
    }
    return error_create("--sort takes symbol, srcline, dso, comm, thread or process, not '%s'",
                        key);
}

static struct error *choose_keys(const struct settings *settings, unsigned *by)
{
    AUTO_FREE char *list = settings->sort ? string_copy(settings->sort) : NULL;
    for (char *rest = list, *key; (key = strsep(&rest, ","));)
        TRY(parse_sort_key(key, by));
    *by |= settings->lines ? BY_LINE : *by ? 0 : BY_FUNCTION;
    return NULL;
}

static struct error *choose_view(const struct settings *settings, struct report_options *options)
{
    int named = !!settings->function + !!settings->source + !!settings->assembly;
    bool as_gprof = settings->flat || settings->graph;
    int others = settings->wakeups + settings->zones + settings->tui + as_gprof;
    if (settings->tree + settings->bottom_up + named + others > 1)
        return error_create("give only one of --tree, --bottom-up, --function, --source, --asm, "
                            "--tui, --zones, --wakeups and gprof's tables");
    if (settings->tui && (settings->json || settings->reading.output))
        return error_create("--tui writes to the terminal, so it takes no --json or -o");
    if (settings->percent_limit > 100)
        return error_create("--percent-limit takes a number from 0 to 100");
    bool is_tree = settings->tree || settings->bottom_up;
    double percent = settings->percent_limit >= 0 ? settings->percent_limit
                     : is_tree && !settings->json ? TREE_PERCENT_LIMIT
                                                  : 0;
    *options = (struct report_options){
        .view = settings->tree        ? VIEW_TOP_DOWN
                : settings->bottom_up ? VIEW_BOTTOM_UP
                : settings->function  ? VIEW_NEIGHBOURS
                : settings->wakeups   ? VIEW_WAKEUPS
                : settings->zones     ? VIEW_ZONES
                : as_gprof            ? VIEW_CALLS
                                      : VIEW_TABLE,
        .by_total = settings->children && !settings->no_children,
        .without_totals = settings->no_children,
        .with_samples = settings->show_samples,
        .full_names = settings->full_names,
        .flat = settings->flat,
        .graph = settings->graph,
        .least_share = percent / 100,
    };
    TRY(choose_keys(settings, &options->by));
    if (is_tree && options->by & BY_PROCESS)
        return error_create("a tree can be split by thread or comm; use --process to choose one");
    if (as_gprof && options->by != BY_FUNCTION)
        return error_create("gprof's tables take no --sort or --lines");
    if (settings->function && options->by != BY_FUNCTION)
        return error_create("--function takes no --sort or --lines; for the lines of a function, "
                            "use --lines --focus NAME");
    return NULL;
}

static struct error *find_functions(const struct profile *profile, const char *name,
                                    struct matches *matches)
{
    TRY(pattern_choose(profile, name, matches));
    return matches->count ? NULL : error_create("no function matches '%s'", name);
}

static struct error *check_view_applies(const struct reading *reading, const struct study *study,
                                        const struct report_options *options,
                                        const struct settings *settings)
{
    if (study->arcs.rows.count && (settings->tree || settings->bottom_up))
        return error_create("%s holds calls but no stacks, so it has no tree; --function shows "
                            "callers and callees",
                            reading->name);
    if (options->view == VIEW_CALLS)
        return study_find_metric(study, "calls")
                   ? NULL
                   : error_create("%s has no counts of calls; `sonde calls -- PROGRAM` makes them",
                                  reading->name);
    if (options->view == VIEW_ZONES)
        return NULL;
    // A recording that is merely empty still has a heading, and a script expects its JSON.
    bool asks_for_more = options->view != VIEW_TABLE || settings->reading.metric ||
                         (selection_is_narrowed(&reading->selection) && study->weights.rows.count);
    return asks_for_more && !study->total ? reading_check(reading, &study->weights) : NULL;
}

// Timed calls get gprof's two tables, unless the options ask for some other layout.
static bool suits_call_tables(const struct study *study, const struct report_options *options)
{
    return options->view == VIEW_TABLE && options->by == BY_FUNCTION && !options->by_total &&
           !options->without_totals && !options->with_samples &&
           study_find_metric(study, "calls") && study->metric == study_find_metric(study, "cpu");
}

static void report_options_deinit(struct report_options *options)
{
    matches_deinit(&options->functions);
}

static struct error *show_code(struct reading *reading, const struct study *study,
                               const struct report_options *options,
                               const struct settings *settings)
{
    TRY(reading_check(reading, &study->weights));
    OWNED(annotator) *annotator = NULL;
    TRY(annotating_open(&settings->annotating, &settings->reading, &annotator));
    if (settings->tui)
        return browser_run(study, annotator, options, reading->name);
    struct annotate_request request = {
        annotator, settings->source ? LISTING_SOURCE : LISTING_ASSEMBLY, options};
    return settings->json ? annotate_write_json(&reading->output, study, &request)
                          : annotate_write_text(&reading->output, study, &request, reading->name);
}

static struct error *show(struct reading *reading, const struct study *study,
                          const struct report_options *options, const struct settings *settings)
{
    if (settings->source || settings->assembly || settings->tui)
        return show_code(reading, study, options, settings);
    return settings->json ? report_write_json(&reading->output, study, options)
                          : report_write_text(&reading->output, study, options, reading->name);
}

static bool is_program(const char *path)
{
    struct image *image = NULL;
    OWNED(error) *failure = image_open_path(path, &image);
    image_destroy(image);
    return !failure;
}

// As for gprof, a program may come first, and the file is then gmon.out unless it is given.
static struct error *take_operands(char *const *operands, struct reading_options *options,
                                   const char **file)
{
    *file = operands[0];
    if (!*file || !is_program(*file))
        return *file && operands[1]
                   ? error_create("%s is no program; give one file, or a program and its gmon.out",
                                  *file)
                   : NULL;
    if (options->import.binary)
        return error_create("there are two programs, %s and %s; give one", options->import.binary,
                            *file);
    options->import.binary = operands[0];
    *file = operands[1];
    if (*file || options->input)
        return NULL;
    *file = "gmon.out";
    return access(*file, F_OK) == 0
               ? NULL
               : error_create("%s is a program, and there is no gmon.out here; `sonde run -- %s` "
                              "profiles it",
                              operands[0], operands[0]);
}

static struct error *run(struct invocation *invocation)
{
    struct settings *settings = invocation->settings;
    CLEANUP(report_options_deinit) struct report_options options = {0};
    const char *file;
    struct error *misuse = take_operands(invocation->operands, &settings->reading, &file)
                               ?: choose_view(settings, &options);
    if (misuse) {
        invocation->exit_status = EXIT_USAGE;
        return misuse;
    }
    settings->reading.shows_notes = !settings->json;
    CLEANUP(reading_deinit) struct reading reading = {.selection.idle_apart = true};
    reading.selection.waits_end_in_user_code = options.view == VIEW_TABLE;
    TRY(reading_open(&reading, &settings->reading, file));
    if (settings->top != NOT_GIVEN)
        options.most_rows = settings->top;
    else if (reading.output.width && !settings->json && settings->percent_limit < 0)
        options.most_rows = ROWS_ON_A_TERMINAL;
    const char *function = settings->function ?: settings->source ?: settings->assembly;
    if (function)
        TRY(find_functions(reading.profile, function, &options.functions));

    CLEANUP(study_deinit) struct study study = {0};
    TRY(error_wrap(study_init(&study, reading.profile, &reading.selection), "%s", reading.name));
    TRY(check_view_applies(&reading, &study, &options, settings));
    if (suits_call_tables(&study, &options))
        options.flat = options.graph = true;
    TRY(show(&reading, &study, &options, settings));
    return output_finish(&reading.output);
}

const struct command report_command = {
    .name = "report",
    .summary = "show where the time went, as text or JSON",
    .operands = "[PROGRAM] [FILE]",
    .description =
        "Lists functions by their own cost (Self) and by their cost with all that they call "
        "(Total). FILE is a recording or another profiler's file; the default is profile.sonde, "
        "or gmon.out after a PROGRAM.\n\n"
        "It opens with the shares of the profile that are truncated, unnamed and lost, and says "
        "what to do about those that matter.",
    .max_operands = 2,
    .settings_size = sizeof(struct settings),
    .defaults = &(const struct settings){.percent_limit = -1, .top = NOT_GIVEN},
    .groups = (const struct option_group[]){{"Views", views, 0},
                                            {"Layout", layout, 0},
                                            ANNOTATING_GROUP(struct settings, annotating),
                                            READING_GROUPS(struct settings, reading),
                                            {0}},
    .examples =
        (const struct example[]){
            {"sonde report", "the hot functions of profile.sonde"},
            {"sonde report --tree --focus parse", "the call tree of the stacks through parse"},
            {"sonde report --function malloc", "who calls malloc, and what it calls"},
            {"sonde report --source parse", "which lines of parse are slow"},
            {"sonde report --sort comm,dso perf.data", "perf's recording, by thread and module"},
            {"sonde report --json --time 2,3", "the third second, for a script"},
            {0},
        },
    .run = run,
};
