#include "present/flame/flame.h"
#include "analyse/names.h"
#include "base/text.h"
#include "cli/folding.h"
#include "formats/folded.h"

#define FEW_SAMPLES 100

struct settings {
    struct folding_options folding;
    struct flame_options flame;
    bool keeps_palette;
};

#define FIELD(name) offsetof(struct settings, flame.name)

static const struct command_option shape_options[] = {
    {"reverse", 0, NULL, OPTION_FLAG, FIELD(reversed), "merge from the innermost frame"},
    {"inverted", 0, NULL, OPTION_FLAG, FIELD(inverted), "grow downwards, as an icicle graph"},
    {"flamechart", 0, NULL, OPTION_FLAG, FIELD(is_chart),
     "keep the order of the samples, and merge only neighbours"},
    {"width", 0, "PIXELS", OPTION_REAL, FIELD(width),
     "of the image; by default 1200, or that of a browser's window"},
    {"height", 0, "PIXELS", OPTION_REAL, FIELD(row_height), "of a frame; by default 16"},
    {"minwidth", 0, "PIXELS|N%", OPTION_TEXT, FIELD(min_width),
     "leave out narrower frames; by default, those under 0.1 appear on zooming"},
    {"total", 0, "COUNT", OPTION_REAL, FIELD(total), "what the full width stands for"},
    {"negate", 0, NULL, OPTION_FLAG, FIELD(negates), "with two counts, swap growth and shrinkage"},
    {"vanished", 0, NULL, OPTION_FLAG, FIELD(shows_vanished),
     "with two counts, also draw the stacks that vanished"},
    {0},
};

static const struct command_option text_options[] = {
    {"title", 0, "TEXT", OPTION_TEXT, FIELD(title), "the heading"},
    {"subtitle", 0, "TEXT", OPTION_TEXT, FIELD(subtitle), "a line below it"},
    {"countname", 0, "TEXT", OPTION_TEXT, FIELD(count_name), "the unit of the counts"},
    {"factor", 0, "NUMBER", OPTION_REAL, FIELD(factor), "multiply the counts that are shown"},
    {"nametype", 0, "TEXT", OPTION_TEXT, FIELD(name_type),
     "what to call a frame; by default Function:"},
    {"fonttype", 0, "FONT", OPTION_TEXT, FIELD(font), "by default Verdana"},
    {"fontsize", 0, "PIXELS", OPTION_REAL, FIELD(font_size), "by default 12"},
    {"fontwidth", 0, "RATIO", OPTION_REAL, FIELD(font_width),
     "of a character to the font's size; by default 0.59"},
    {"notes", 0, "TEXT", OPTION_TEXT, FIELD(notes), "a comment in the file"},
    {"encoding", 0, "NAME", OPTION_TEXT, FIELD(encoding), "of the file; by default UTF-8"},
    {"nameattr", 0, "FILE", OPTION_PATH, FIELD(attributes_path),
     "links, tooltips and other attributes by function"},
    {0},
};

static const struct command_option colour_options[] = {
    {"colors", 0, FLAME_PALETTES, OPTION_CHOICE, FIELD(palette),
     "by default kind, or hot where modules are unknown"},
    {"bgcolors", 0, "COLOUR", OPTION_TEXT, FIELD(background),
     "yellow, blue, green, grey or #rrggbb"},
    {"hash", 0, NULL, OPTION_FLAG, FIELD(hashed_colours), "like shades for names that start alike"},
    {"random", 0, NULL, OPTION_FLAG, FIELD(random_colours), "other shades each time"},
    {"cp", 0, NULL, OPTION_FLAG, offsetof(struct settings, keeps_palette),
     "keep the colours of names in palette.map"},
    {0},
};

static void mention_doubts(const struct folding *folding, const struct flame_options *options)
{
    const struct fold_source *source = &folding->source;
    struct profile *profile = source->profile;
    double sum =
        metric_real(profile, source->metric, weights_total(source->weights, source->metric));
    if (options->total && options->total < sum)
        say("--total %.15g is ignored, since the counts add up to %.15g", options->total, sum);
    metric_id samples = profile_find_metric(profile, "samples");
    double count = metric_real(profile, samples, weights_total(source->weights, samples));
    bool counts_samples = !options->count_name && !profile->metrics.items[samples].decimals;
    if (samples && counts_samples && count > 0 && count < FEW_SAMPLES)
        say("%s has only %g sample%s, so the shares are rough", folding->reading.name, count,
            count == 1 ? "" : "s");
}

static struct error *run(struct invocation *invocation)
{
    struct settings *settings = invocation->settings;
    settings->folding.reading.import.keep_order = settings->flame.is_chart;
    settings->folding.keeps_idle_apart = !settings->flame.is_chart;
    settings->flame.palette_path = settings->keeps_palette ? "palette.map" : NULL;
    CLEANUP(folding_deinit) struct folding folding = {0};
    TRY(folding_open(&folding, &settings->folding, invocation));

    struct flame_subject subject = {folding.source, &folding.reading.selection};
    metric_id baseline = folded_baseline(folding.source.profile, folding.source.metric);
    if (baseline) {
        subject.baseline = folding.source;
        subject.baseline.metric = baseline;
    }
    TRY(flame_write(&subject, &settings->flame, &folding.reading.output));
    mention_doubts(&folding, &settings->flame);
    return output_finish(&folding.reading.output);
}

const struct command flame_command = {
    .name = "flame",
    .summary = "draw a flame graph as an SVG",
    .operands = "[FILE...]",
    .description =
        "Draws a recording, folded stacks or any other format that sonde knows. In a browser, a "
        "click zooms and / searches. It replaces flamegraph.pl and takes its flags. Folded stacks "
        "with two counts on each line give a differential graph.\n\n"
        "Several files are added up. With no FILE it reads standard input if that is a pipe or a "
        "file, and else " DEFAULT_RECORDING ".",
    .single_dash_names = true,
    .max_operands = SIZE_MAX,
    .settings_size = sizeof(struct settings),
    .defaults = &(const struct settings){.flame = FLAME_DEFAULTS},
    .groups = (const struct option_group[]){{"Shape", shape_options},
                                            {"Text", text_options},
                                            {"Colour", colour_options},
                                            FOLDING_GROUPS(struct settings, folding),
                                            {0}},
    .examples =
        (const struct example[]){
            {"sonde flame -o profile.svg", "the last recording"},
            {"sonde flame --reverse --inverted perf.data > callers.svg",
             "the hottest functions, with their callers below them"},
            {"perf script | sonde collapse | sonde flame > out.svg", "as with the Perl scripts"},
            {0},
        },
    .run = run,
};
