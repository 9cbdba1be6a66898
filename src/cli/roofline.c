#include "present/roofline.h"

#include <stdio.h>

#include "base/text.h"
#include "cli/beside.h"
#include "collect/replay.h"
#include "collect/roofs/roofs.h"
#include "collect/translate/collector.h"
#include "profile/merge.h"

#define ROWS_SHOWN 15

enum {
    TIMED,
    COUNTED,
    RUNS
};

// Each run has a recording in a folder of its own, until the two are joined.
struct both_runs {
    char *folder;
    struct replay replay;
    struct merge_source made[RUNS];
    int exit_statuses[RUNS];
};

static void runs_deinit(struct both_runs *runs)
{
    for (size_t i = 0; i < RUNS; i++)
        profile_destroy(runs->made[i].profile);
    replay_deinit(&runs->replay);
    if (runs->folder)
        rmdir(runs->folder);
    free(runs->folder);
}

static struct error *runs_init(struct both_runs *runs)
{
    const char *parent = getenv("TMPDIR") ?: P_tmpdir;
    AUTO_FREE char *folder = string_format("%s/sonde-XXXXXX", parent);
    if (!mkdtemp(folder))
        return error_from_errno("cannot make a folder in %s", parent);
    runs->folder = TAKE(folder);
    return replay_init(&runs->replay);
}

static struct error *run_once(struct both_runs *runs, size_t which,
                              struct recording_settings settings, struct invocation *invocation)
{
    AUTO_FREE char *path = string_format("%s/" DEFAULT_RECORDING, runs->folder);
    settings.output = path;
    TRY(replay_rewind(&runs->replay));
    CLEANUP(recording_outcome_deinit) struct recording_outcome outcome = {0};
    struct error *error = recording_make(&settings, invocation, &outcome);
    unlink(path);
    TRY(error);
    error = translation_outcome(outcome.profile);
    if (error) {
        invocation->exit_status = EXIT_COLLECTOR_FAILED;
        return error;
    }
    if (outcome.was_interrupted)
        return error_create("interrupted; a roofline needs two whole runs");
    runs->exit_statuses[which] = invocation->exit_status;
    runs->made[which].name = which == TIMED ? "the timed run" : "the counted run";
    return recording_load(&outcome, &runs->made[which].profile);
}

static struct error *join(const struct both_runs *runs, const struct cache_geometry *geometry,
                          const struct roofs *roofs, struct profile *joined)
{
    if (runs->exit_statuses[TIMED] != runs->exit_statuses[COUNTED])
        return error_create("the first run exited with %d and the second with %d, so they did not "
                            "do the same work; give a command that can be repeated",
                            runs->exit_statuses[TIMED], runs->exit_statuses[COUNTED]);
    TRY(profile_merge(joined, runs->made, RUNS));
    cache_geometry_store(geometry, joined);
    roofs_store(roofs, joined);
    return NULL;
}

static struct error *write_plot(struct page_source source, struct output *output)
{
    CLEANUP(study_deinit) struct study study = {0};
    CLEANUP(roofline_deinit) struct roofline roofline = {0};
    AUTO_FREE struct plot_marks marks = {0};
    TRY(study_init(&study, source.profile, source.selection));
    if (roofline_find(&roofline, &study))
        roofline_write_svg(&output->text, &roofline, source.profile, &marks);
    return NULL;
}

static struct error *print_table(struct profile *profile)
{
    struct selection all = {profile_default_metric(profile)};
    CLEANUP(study_deinit) struct study study = {0};
    TRY(study_init(&study, profile, &all));
    CLEANUP(output_deinit) struct output output;
    output_init(&output, STDERR_FILENO);
    roofline_write_text(&output, &study, ROWS_SHOWN);
    buffer_add_byte(&output.text, '\n');
    return output_finish(&output);
}

static struct error *record(const struct recording_settings *settings,
                            struct invocation *invocation, struct profile *joined)
{
    struct cache_geometry geometry;
    struct roofs roofs;
    TRY(cache_geometry_choose(&geometry, (const char *[LEVEL_COUNT]){0}));
    TRY(roofs_measure(&roofs, &geometry));
    CLEANUP(runs_deinit) struct both_runs runs = {0};
    TRY(runs_init(&runs));
    if (!settings->is_quiet)
        say("the program runs twice: first at full speed, for its time");
    TRY(run_once(&runs, TIMED, *settings, invocation));
    if (!settings->is_quiet)
        say("now many times slower, to count its FLOPs and bytes");
    struct translation_settings translation = {.path_limit = DEFAULT_TRANSLATED_PATHS,
                                               .caches = &geometry};
    struct recording_settings counting = *settings;
    counting.recorder.methods = &translation_methods;
    counting.recorder.settings = &translation;
    TRY(run_once(&runs, COUNTED, counting, invocation));
    struct error *error = join(&runs, &geometry, &roofs, joined);
    if (error)
        invocation->exit_status = EXIT_COLLECTOR_FAILED;
    return error;
}

// The file comes first, so that one that cannot be written costs no runs.
static struct error *save(const struct recording_settings *settings, struct invocation *invocation,
                          struct recording_outcome *outcome)
{
    outcome->profile = profile_create();
    OWNED(writer) *writer = NULL;
    TRY(writer_create(settings->output, outcome->profile, &writer));
    struct error *error = record(settings, invocation, outcome->profile) ?: writer_finish(writer);
    if (error) {
        writer_abandon(writer);
        return error;
    }
    if (writer_earlier_path(writer) && !settings->is_quiet)
        say("the earlier %s is now %s", settings->output, writer_earlier_path(writer));
    outcome->path = string_copy(writer_path(writer));
    outcome->file = writer_take_file(writer);
    return NULL;
}

static struct error *run(struct invocation *invocation)
{
    struct recording_settings *settings = invocation->settings;
    if (!invocation->operands[0])
        return error_create("give the program to run, as in `sonde roofline -- ./program`");
    settings->output = settings->output ?: DEFAULT_RECORDING;
    if (strcmp(settings->output, "-") == 0 || file_is_stream(settings->output))
        return error_create("%s cannot be read back; give -o a file", settings->output);
    CLEANUP(recording_outcome_deinit) struct recording_outcome outcome = {0};
    TRY(save(settings, invocation, &outcome));
    OWNED(profile) *profile = NULL;
    TRY(recording_load(&outcome, &profile));
    if (!settings->is_quiet) {
        recording_say_notes(profile);
        error_destroy(print_table(profile));
    }
    struct views_beside views = {".roofline.svg", "the plot", write_plot, settings->is_quiet};
    return views_write_beside(views, profile, outcome.path);
}

static const struct command_option options[] = {
    {"freq", 'F', "HZ", OPTION_TEXT, offsetof(struct recording_settings, frequency),
     "samples in a second of CPU time, instead of 999"},
    {0},
};

const struct command roofline_command = {
    .name = "roofline",
    .summary = "place each function against this machine's peak FLOP/s and bandwidths",
    .operands = "[--] COMMAND...",
    .description = "Measures one core's peak FLOP/s and the bandwidth of each "
                   "level of memory, and says which "
                   "of these roofs limits each function and how far below it "
                   "the function is. It writes the "
                   "plot and a web page beside the recording, and needs no "
                   "hardware counters.\n\n"
                   "It runs the program twice: at full speed for each "
                   "function's time, and then as `sonde "
                   "count --cache` does for its FLOPs and bytes. Both runs get "
                   "the same standard input, and "
                   "must do the same work. sonde exits as the command does; "
                   "its own failures exit 125.",
    .is_collector = true,
    .settings_size = sizeof(struct recording_settings),
    .groups = (const struct option_group[]){{"Recording", recording_file_options},
                                            {"Sampling", options},
                                            {0}},
    .examples =
        (const struct example[]){
            {"sonde roofline -- ./solver input.dat",
             "Says what limits each of the solver's functions."},
            {"sonde roofline -F 10000 -- ./short", "Times a short program more finely."},
            {0},
        },
    .run = run,
};
