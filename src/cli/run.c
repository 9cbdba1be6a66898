#include "cli/beside.h"
#include "present/flame/flame.h"

struct run_settings {
    struct recording_settings recording;
    bool omits_blocked;
};

static struct error *write_graph(struct page_source source, struct output *output)
{
    return flame_write_default(source.profile, output);
}

static struct error *present(const struct recording_outcome *outcome, bool is_quiet)
{
    OWNED(profile) *profile = NULL;
    TRY(recording_load(outcome, &profile));
    // A standard error that is closed or full is no reason to go without the views.
    if (!is_quiet)
        error_destroy(recording_print_summary(outcome, profile));
    struct views_beside views = {".svg", "the flame graph", write_graph, is_quiet};
    return views_write_beside(views, profile, outcome->path);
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
