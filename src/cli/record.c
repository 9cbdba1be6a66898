#include "cli/recording.h"

static struct error *record(struct invocation *invocation)
{
    struct recording_settings *settings = invocation->settings;
    CLEANUP(recording_outcome_deinit) struct recording_outcome outcome = {0};
    TRY(recording_make(settings, invocation, &outcome));
    if (!settings->is_quiet)
        recording_say_outcome(&outcome, true);
    return NULL;
}

static const struct command_option waiting_options[] = {
    {"blocked", 0, NULL, OPTION_FLAG,
     offsetof(struct recording_settings, recorder.sampling.blocked),
     "also record the time off the CPU, by stack"},
    {"off-cpu", 0, NULL, OPTION_FLAG,
     offsetof(struct recording_settings, recorder.sampling.blocked)},
    {0},
};

const struct command record_command = {
    .name = "record",
    .summary = "sample the stacks of a program, running processes or the machine",
    .operands = "[--] [COMMAND...]",
    .description =
        "Samples whole stacks, with inline frames, files and lines, into a recording that opens on "
        "any machine. The program needs no rebuild, no frame pointers and no flag. Its threads, "
        "children and libraries are followed.\n\n"
        "sonde uses the best way of sampling that it is permitted, and says what that cannot see. "
        "It exits as the command does; its own failures exit 125.",
    .is_collector = true,
    .settings_size = sizeof(struct recording_settings),
    .groups = (const struct option_group[]){RECORDING_GROUPS, {"Waiting", waiting_options}, {0}},
    .examples =
        (const struct example[]){
            {"sonde record -- make -j8", "Records a build, with every process that it starts."},
            {"sonde record -p 4242 --blocked --duration 10",
             "Records a running process for ten seconds, on the CPU and off it."},
            {"sonde record -F 99 -ag -- sleep 30", "Records the whole machine for half a minute."},
            {"sonde record -e page-faults -c 1 -- ./server",
             "Records the stack of every page fault."},
            {0},
        },
    .run = record,
};
