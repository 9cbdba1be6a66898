#include "cli/folding.h"

#include <sys/stat.h>

#include "base/text.h"
#include "formats/folded.h"
#include "formats/perf_script_events.h"
#include "profile/merge.h"

#define FIELD(name) offsetof(struct folding_options, name)

const struct command_option folding_naming_options[] = {
    {"pid", 0, NULL, OPTION_FLAG, FIELD(naming.pid), "call a thread NAME-PID"},
    {"tid", 0, NULL, OPTION_FLAG, FIELD(naming.tid), "call a thread NAME-PID/TID"},
    {"kernel", 0, NULL, OPTION_FLAG, FIELD(naming.kernel), "put _[k] after kernel functions"},
    {"jit", 0, NULL, OPTION_FLAG, FIELD(naming.jit), "put _[j] after functions from a JIT"},
    {"all", 0, NULL, OPTION_FLAG, FIELD(marks_all), "both --kernel and --jit"},
    {"addrs", 0, NULL, OPTION_FLAG, FIELD(naming.addresses),
     "give the address of a frame that has no name"},
    {"event-filter", 0, "EVENT", OPTION_TEXT, FIELD(event),
     "only this event, instead of the first"},
    {"inline", 0, NULL, OPTION_FLAG, FIELD(reading.import.finds_inlines),
     "for `perf script` text, look up inlined calls in the programs that it names"},
    {"context", 0, NULL, OPTION_FLAG, FIELD(has_context),
     "put :FILE:LINE after a function, with the file's base name"},
    {"srcline", 0, NULL, OPTION_FLAG, FIELD(naming.lines),
     "likewise, with the file as given, such as by `perf script -F +srcline`"},
    {0},
};

void folding_deinit(struct folding *folding)
{
    weights_deinit(&folding->weights);
    reading_deinit(&folding->reading);
}

static bool input_is_redirected(void)
{
    struct stat status;
    return fstat(STDIN_FILENO, &status) == 0 && !S_ISCHR(status.st_mode);
}

struct parts {
    VECTOR_FIELDS(struct merge_source);
};

static void parts_deinit(struct parts *parts)
{
    FOR_EACH (part, parts)
        profile_destroy(part->profile);
    vector_deinit(parts);
}

static const char *default_metric_name(const struct profile *profile)
{
    return profile_text(profile, profile->metrics.items[profile_default_metric(profile)].name);
}

static bool can_be_added(const struct profile *a, const struct profile *b)
{
    return folded_style(a) == folded_style(b) && !folded_baseline(a, 0) == !folded_baseline(b, 0) &&
           strcmp(default_metric_name(a), default_metric_name(b)) == 0;
}

static struct error *load_several(struct reading *reading, const struct reading_options *options,
                                  char **paths)
{
    CLEANUP(parts_deinit) struct parts parts = {0};
    for (; *paths; paths++) {
        TRY(reading_load(reading, options, *paths));
        vector_push(&parts, {TAKE(reading->profile), reading->name});
        if (!can_be_added(parts.items->profile, vector_last(&parts)->profile))
            return error_create("%s and %s cannot be added up: they differ in format or in what "
                                "they count",
                                parts.items->name, reading->name);
    }
    reading->name = "the input";
    reading->profile = profile_create();
    return profile_merge(reading->profile, parts.items, parts.count);
}

static struct error *open_inputs(struct reading *reading, const struct reading_options *options,
                                 const struct invocation *invocation)
{
    char **paths = invocation->operands;
    if (!*paths && !options->input && input_is_redirected())
        return reading_open(reading, options, "-");
    if (invocation->operand_count < 2 || options->input)
        return reading_open(reading, options, *paths);
    TRY(reading_open_output(reading, options->output, (const char *const *)paths));
    TRY(load_several(reading, options, paths));
    return reading_select(reading, options);
}

// Other metrics are mostly other measures of the same samples; events and maps have their own.
static void mention_other_events(const struct reading *reading)
{
    const struct profile *profile = reading->profile;
    bool has_maps = strcmp(profile_get_text(profile, PROPERTY_FORMAT), "stack-dump") == 0;
    const char *shown =
        has_maps ? default_metric_name(profile) : profile_get_text(profile, PROPERTY_EVENT);
    CLEANUP(buffer_deinit) struct buffer others = {0};
    for (metric_id id = 1; *shown && id < profile->metrics.count; id++) {
        const char *name = profile_text(profile, profile->metrics.items[id].name);
        if (!profile->metrics.items[id].part_of && (has_maps || strcmp(name, "samples") != 0) &&
            strcmp(name, shown) != 0)
            buffer_format(&others, "%s%s", others.count ? ", " : "", name);
    }
    if (others.count)
        say("%s: showing only %s, its first %s can choose from %s instead", reading->name, shown,
            has_maps ? "map; --metric" : "event; --event-filter", buffer_string(&others));
}

static struct fold_naming choose_naming(const struct folding_options *options,
                                        const struct profile *profile)
{
    struct fold_naming naming = options->naming;
    naming.style = folded_style(profile);
    naming.kernel |= options->marks_all;
    naming.jit |= options->marks_all;
    naming.base_names = options->has_context && !naming.lines;
    naming.lines |= options->has_context;
    return naming;
}

static struct error *weigh(struct folding *folding)
{
    struct reading *reading = &folding->reading;
    // A comparison in which everything vanished is still one.
    if (folded_baseline(reading->profile, reading->selection.metric))
        return weights_sum(&folding->weights, reading->profile, &reading->selection);
    return reading_weigh(reading, &folding->weights);
}

struct error *folding_open(struct folding *folding, const struct folding_options *options,
                           const struct invocation *invocation)
{
    struct reading_options reading = options->reading;
    if (options->event && reading.metric)
        return error_create("--event-filter and --metric both choose the weight; give one");
    reading.metric = reading.metric ?: options->event;
    reading.import.needs_no_addresses = !options->naming.addresses;
    TRY(open_inputs(&folding->reading, &reading, invocation));
    if (!reading.metric)
        mention_other_events(&folding->reading);
    struct profile *profile = folding->reading.profile;
    folding->reading.selection.idle_apart =
        options->keeps_idle_apart && folded_style(profile) == FOLD_SHORT;
    TRY(weigh(folding));
    folding->source =
        (struct fold_source){profile, &folding->weights, folding->reading.selection.metric,
                             choose_naming(options, profile)};
    return NULL;
}
