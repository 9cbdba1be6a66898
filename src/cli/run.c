#include <errno.h>

#include "base/text.h"
#include "cli/reading.h"
#include "cli/recording.h"
#include "formats/format.h"
#include "present/flame/flame.h"
#include "present/page/page.h"

struct run_settings {
    struct recording_settings recording;
    bool omits_blocked;
};

// "profile.sonde" gives "profile.svg".
static char *path_beside(const char *recording, const char *extension)
{
    size_t length =
        strlen(recording) - (text_ends_with(recording, ".sonde") ? strlen(".sonde") : 0);
    return string_format("%.*s%s", (int)length, recording, extension);
}

// The user did not name this file, so one that is there is kept, as an earlier recording is. It
// tells what the recording tells, and so is as private.
static struct error *write_view(struct page_source source, const char *path,
                                struct error *(*write)(struct page_source, struct output *))
{
    CLEANUP(output_deinit) struct output output = {0};
    AUTO_FREE char *earlier = NULL;
    TRY(file_move_aside(path, &earlier));
    mode_t mask = umask(0077);
    struct error *error = output_open(&output, path);
    umask(mask);
    TRY(error);
    TRY(write(source, &output));
    return output_finish(&output);
}

static struct error *write_graph(struct page_source source, struct output *output)
{
    return flame_write_default(source.profile, output);
}

static struct error *write_page(struct page_source source, struct output *output)
{
    return page_write(output, source, (struct page_options){0});
}

static struct error *present(const struct recording_outcome *outcome, bool is_quiet)
{
    OWNED(profile) *profile = NULL;
    TRY(recording_load(outcome, &profile));
    CLEANUP(buffer_deinit) struct buffer input = {0};
    reading_spell_path(&input, outcome->path);
    struct selection all = {profile_default_metric(profile), .input = buffer_string(&input)};
    struct page_source source = {profile, "", &all};
    // A standard error that is closed or full is no reason to go without the views.
    if (!is_quiet)
        error_destroy(recording_print_summary(outcome, profile));
    AUTO_FREE char *graph = path_beside(outcome->path, ".svg");
    AUTO_FREE char *page = path_beside(outcome->path, ".html");
    OWNED(error) *no_graph = write_view(source, graph, write_graph);
    if (no_graph && no_graph->code != ENODATA)
        return TAKE(no_graph);
    TRY(write_view(source, page, write_page));
    if (!is_quiet)
        say("wrote %s%s%s and the page %s", outcome->path, no_graph ? "" : ", the flame graph ",
            no_graph ? "" : graph, page);
    return NULL;
}

static struct error *run(struct invocation *invocation)
{
    struct run_settings *settings = invocation->settings;
    const char *output = settings->recording.output;
    if (output && file_is_stream(output))
        return error_create("%s cannot be read back; give -o a file, or use `sonde record`",
                            output);
    settings->recording.recorder.sampling.blocked = !settings->omits_blocked;
    CLEANUP(recording_outcome_deinit) struct recording_outcome outcome = {0};
    TRY(recording_make(&settings->recording, invocation, &outcome));
    profile_destroy(TAKE(outcome.profile));
    return present(&outcome, settings->recording.is_quiet);
}

static const struct command_option waiting_options[] = {
    {"no-blocked", 0, NULL, OPTION_FLAG, offsetof(struct run_settings, omits_blocked),
     "leave out the time off the CPU"},
    {"blocked", 0, NULL, OPTION_IGNORED},
    {0},
};

const struct command run_command = {
    .name = "run",
    .summary = "record a program and show where its time goes",
    .operands = "[--] [COMMAND...]",
    .description =
        "Records as `sonde record --blocked` does, prints the findings and the hot functions on "
        "one screen, and "
        "writes a flame graph and a web page beside the recording.\n\n"
        "The summary goes to standard error, so the program's own output stays as it is. sonde "
        "exits as the command does; its own failures exit 125.",
    .is_collector = true,
    .settings_size = sizeof(struct run_settings),
    .groups = (const struct option_group[]){RECORDING_GROUPS, {"Waiting", waiting_options}, {0}},
    .examples =
        (const struct example[]){
            {"sonde run -- python3 job.py", "Shows where the job spends its time."},
            {"sonde run -p 4242 --duration 10", "Does so for ten seconds of a running process."},
            {0},
        },
    .run = run,
};
