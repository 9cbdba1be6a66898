#include "cli/reading.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "analyse/names.h"
#include "analyse/system/series.h"
#include "base/text.h"
#include "binary/naming.h"
#include "cli/time_range.h"
#include "profile/reader.h"

#define FIELD(name) offsetof(struct reading_options, name)

_Static_assert(sizeof(struct filter_words) == sizeof(struct words), "lists are stored as words");

const struct command_option reading_file_options[] = {
    {"input", 'i', "FILE", OPTION_PATH, FIELD(input), "read FILE; - is standard input"},
    {"output", 'o', "FILE", OPTION_PATH, FIELD(output), "write to FILE"},
    {"metric", 0, "NAME", OPTION_TEXT, FIELD(metric),
     "weigh by this, such as samples, cpu, blocked or time"},
    {"binary", 0, "PROGRAM", OPTION_PATH, FIELD(import.binary),
     "the program behind a file that holds only addresses"},
    {"symbols", 0, "DIR", OPTION_LIST, FIELD(symbol_folders),
     "name unnamed code from the programs and debug files in DIR"},
    {"debuginfod", 0, NULL, OPTION_FLAG, FIELD(uses_debuginfod),
     "name it from the servers in DEBUGINFOD_URLS"},
    {0},
};

const struct command_option reading_filter_options[] = {
    {"thread", 0, "NAME|TID", OPTION_LIST, FIELD(filters.threads), "only these threads"},
    {"process", 0, "NAME|PID", OPTION_LIST, FIELD(filters.processes), "only these processes"},
    {"module", 0, "NAME", OPTION_LIST, FIELD(filters.modules),
     "only samples whose innermost frame is in these modules"},
    {"time", 0, "FROM,TO", OPTION_TEXT, FIELD(time),
     "only this time from the start, such as 1.5,2 or 200ms, or 10%-20%"},
    {"focus", 0, "PATTERN", OPTION_LIST, FIELD(filters.focus),
     "only stacks with a function that matches"},
    {"ignore", 0, "PATTERN", OPTION_LIST, FIELD(filters.ignore),
     "no stacks with a function that matches"},
    {"hide", 0, "PATTERN", OPTION_LIST, FIELD(filters.hide),
     "give the cost of the functions that match to their callers"},
    {0},
};

const struct command_option reading_perf_options[] = {
    {"comms", 0, "NAME,...", OPTION_LIST, FIELD(filters.threads), "as --thread"},
    {"tid", 0, "TID,...", OPTION_LIST, FIELD(filters.threads), "as --thread"},
    {"pid", 0, "PID,...", OPTION_LIST, FIELD(filters.processes), "as --process"},
    {"dsos", 0, "NAME,...", OPTION_LIST, FIELD(filters.modules), "as --module"},
    {0},
};

void reading_deinit(struct reading *reading)
{
    if (reading->has_output)
        output_deinit(&reading->output);
    selection_deinit(&reading->selection);
    buffer_deinit(&reading->input);
    profile_destroy(reading->profile);
}

static bool is_same_file(const struct stat *file, const char *path)
{
    struct stat other;
    int failure = strcmp(path, "-") == 0 ? fstat(STDIN_FILENO, &other) : stat(path, &other);
    return !failure && other.st_dev == file->st_dev && other.st_ino == file->st_ino;
}

// sonde's own, or perf's: neither can be made again.
bool reading_is_recording(const char *path)
{
    static const char perf_magic[] = "PERFILE2";
    uint8_t head[64];
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t size = fd < 0 ? -1 : read(fd, head, sizeof head);
    return size >= (ssize_t)strlen(perf_magic) &&
           (reader_recognises((struct bytes){head, size}) ||
            memcmp(head, perf_magic, strlen(perf_magic)) == 0);
}

struct error *reading_open_output(struct reading *reading, const char *path,
                                  const char *const *inputs)
{
    struct stat file;
    if (path && strcmp(path, "-") != 0 && stat(path, &file) == 0 && S_ISREG(file.st_mode)) {
        for (; *inputs; inputs++)
            if (is_same_file(&file, *inputs))
                return error_create("%s is the input; give -o another name", path);
        if (reading_is_recording(path))
            return error_create("%s is a recording, which -o would overwrite; give it another "
                                "name, or read this one with -i",
                                path);
    }
    TRY(output_open(&reading->output, path));
    reading->has_output = true;
    return NULL;
}

static struct error *name_anew(struct reading *reading, const struct debug_search *search)
{
    // The frames of perf.data have just been named with this search.
    if ((!search->directory_count && !search->use_debuginfod) ||
        strcmp(profile_get_text(reading->profile, PROPERTY_FORMAT), "perf-data") == 0)
        return NULL;
    size_t renamed;
    TRY(profile_name_anew(reading->profile, search, &renamed));
    if (!renamed)
        say("%s: no more names were found; a file must have the build ID of the code that ran",
            reading->name);
    return NULL;
}

static void spell(struct buffer *into, const char *option, const char *value)
{
    buffer_add_string(into, option);
    text_quote_for_shell(into, value);
}

void reading_spell_path(struct buffer *into, const char *path)
{
    if (strcmp(path, DEFAULT_RECORDING) != 0)
        spell(into, path[0] == '-' && path[1] ? " ./" : " ", path);
}

// With the options that give its functions their names.
static void spell_input(struct buffer *into, const struct reading_options *options,
                        const char *path)
{
    if (options->import.binary)
        spell(into, " --binary ", options->import.binary);
    FOR_EACH (folder, &options->symbol_folders)
        spell(into, " --symbols ", *folder);
    if (options->uses_debuginfod)
        buffer_add_string(into, " --debuginfod");
    reading_spell_path(into, path);
}

struct error *reading_load(struct reading *reading, const struct reading_options *options,
                           const char *path)
{
    reading->name = strcmp(path, "-") == 0 ? "standard input" : path;
    spell_input(&reading->input, options, path);
    reading->selection.input = buffer_string(&reading->input);
    struct import_options import = options->import;
    import.name = reading->name;
    import.search = &(struct debug_search){options->symbol_folders.items,
                                           options->symbol_folders.count, options->uses_debuginfod};
    TRY(format_load(path, import, &reading->profile));
    TRY(name_anew(reading, import.search));
    const struct profile *profile = reading->profile;
    FOR_EACH (note, &profile->notes)
        if (note->text && !options->shows_notes)
            say("%s: %s%s%s", reading->name, profile_text(profile, note->text),
                note->remedy ? "; " : "", profile_text(profile, note->remedy));
    return NULL;
}

static struct error *choose_metric(struct reading *reading, const char *name)
{
    const struct profile *profile = reading->profile;
    reading->selection.metric =
        name ? profile_find_metric(profile, name) : profile_default_metric(profile);
    if (reading->selection.metric || !name)
        return NULL;
    CLEANUP(buffer_deinit) struct buffer known = {0};
    for (metric_id metric = 1; metric < profile->metrics.count; metric++)
        if (!is_series(profile, metric))
            buffer_format(&known, "%s%s", known.count ? ", " : "", metric_name(profile, metric));
    return error_create("there is no metric '%s'; the profile has %s", name,
                        known.count ? buffer_string(&known) : "none");
}

static struct error *nothing_is_left(void)
{
    return error_create("nothing passes all of the filters; try with fewer of them");
}

static struct error *check_something_is_left(struct reading *reading)
{
    struct selection selection = reading->selection;
    if (!selection_is_narrowed(&selection))
        return NULL;
    if (reading->profile->metrics.items[selection.metric].kind == METRIC_SNAPSHOT)
        selection.from = 0;
    uint32_t kinds = selection.stacks.count ? SCAN(FACT_SAMPLE) | SCAN(FACT_ARC) | SCAN(FACT_ERROR)
                                            : SCAN_ALL & ~SCAN(FACT_LOSS);
    OWNED(selected) *facts = selected_create(reading->profile, &selection, kinds, false);
    if (selected_next(facts))
        return NULL;
    TRY(selected_outcome(facts));
    return nothing_is_left();
}

static struct error *apply_options(struct reading *reading, const struct reading_options *options)
{
    TRY(choose_metric(reading, options->metric));
    if (options->time)
        TRY(time_range_select(options->time, profile_time_range(reading->profile),
                              &reading->selection));
    TRY(filters_apply(&options->filters, reading->profile, &reading->selection));
    return check_something_is_left(reading);
}

struct error *reading_select(struct reading *reading, const struct reading_options *options)
{
    return error_wrap(apply_options(reading, options), "%s", reading->name);
}

struct error *reading_open(struct reading *reading, const struct reading_options *options,
                           const char *operand)
{
    if (operand && options->input)
        return error_create("there are two inputs, %s and %s; give one", options->input, operand);
    const char *path = operand ? operand : options->input;
    if (!path && access(DEFAULT_RECORDING, F_OK) != 0)
        return error_create("there is no " DEFAULT_RECORDING " here; name a file, or make one "
                            "with `sonde record -- COMMAND`");
    path = path ? path : DEFAULT_RECORDING;
    TRY(reading_open_output(reading, options->output, (const char *const[]){path, NULL}));
    TRY(reading_load(reading, options, path));
    return reading_select(reading, options);
}

static struct error *explain_no_weight(const struct reading *reading, const struct weights *weights)
{
    const struct profile *profile = reading->profile;
    const char *chosen = metric_name(profile, reading->selection.metric);
    for (metric_id other = 1; other < profile->metrics.count; other++)
        if (weights_have(weights, other))
            return error_create("no sample has any '%s'; try --metric %s", chosen,
                                metric_name(profile, other));
    if (weights->columns.items[reading->selection.metric].idle)
        return error_create("every sample is of an idle CPU");
    if (selection_is_narrowed(&reading->selection))
        return nothing_is_left();
    return error_create("it has no samples; record a longer run, or at a higher rate with -F");
}

struct error *reading_weigh(struct reading *reading, struct weights *weights)
{
    struct error *error = weights_sum(weights, reading->profile, &reading->selection);
    return error ? error_wrap(error, "%s", reading->name) : reading_check(reading, weights);
}

struct error *reading_check(const struct reading *reading, const struct weights *weights)
{
    return weights_have(weights, reading->selection.metric)
               ? NULL
               : error_wrap(explain_no_weight(reading, weights), "%s", reading->name);
}
