#include "cli/recording.h"
#include "collect/calls/collector.h"

struct settings {
    struct recording_settings recording;
    struct call_settings calls;
};

static struct error *run(struct invocation *invocation)
{
    struct settings *settings = invocation->settings;
    if (!invocation->operands[0]) {
        invocation->exit_status = EXIT_COLLECTOR_FAILED;
        return error_create("give the program to run, as in `sonde calls -- ./program`");
    }
    settings->recording.recorder.methods = &call_collector_methods;
    settings->recording.recorder.settings = &settings->calls;
    CLEANUP(recording_outcome_deinit) struct recording_outcome outcome = {0};
    TRY(recording_make(&settings->recording, invocation, &outcome));
    if (!settings->recording.is_quiet)
        recording_say_outcome(&outcome, true);
    if (profile_find_metric(outcome.profile, "calls"))
        return NULL;
    invocation->exit_status = invocation->exit_status ?: EXIT_COLLECTOR_FAILED;
    return error_create("%s called no instrumented code, so there are samples but no counts; "
                        "compile it with -pg, or with -finstrument-functions for --trace",
                        invocation->operands[0]);
}

static const struct command_option options[] = {
    {"trace", 0, NULL, OPTION_FLAG, offsetof(struct settings, calls.traces),
     "also keep each call on the timeline; it needs -finstrument-functions"},
    {"max-paths", 0, "N", OPTION_COUNT, offsetof(struct settings, calls.path_limit),
     "past this many call paths, keep only the last caller (default: 4000000)"},
    {0},
};

const struct command calls_command = {
    .name = "calls",
    .summary = "count every call of a program built with -pg or -finstrument-functions",
    .operands = "[--] COMMAND...",
    .description =
        "Counts calls exactly, by call path, in every thread, child and shared library, and "
        "samples the time on the same paths. `sonde report` then gives gprof's flat profile and "
        "call graph.\n\n"
        "The program writes no gmon.out and gets no SIGPROF. sonde exits as the command does; its "
        "own failures exit 125.",
    .is_collector = true,
    .settings_size = sizeof(struct settings),
    .defaults = &(const struct settings){.calls.path_limit = DEFAULT_PATH_LIMIT},
    .groups = (const struct option_group[]){{"Calls", options},
                                            {"Recording", recording_file_options},
                                            {"Sampling", recording_options},
                                            {"One phase only", recording_phase_options},
                                            {0}},
    .examples =
        (const struct example[]){
            {"sonde calls -- ./program", "Counts the calls of a program built with -pg."},
            {"sonde calls --trace -- ./program",
             "Keeps each call of one built with -finstrument-functions, for `sonde view`."},
            {0},
        },
    .run = run,
};
