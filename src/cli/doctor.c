#include "present/doctor.h"
#include "cli/command.h"
#include "collect/doctor/doctor.h"

struct settings {
    bool json;
};

static struct error *run(struct invocation *invocation)
{
    const struct settings *settings = invocation->settings;
    CLEANUP(checkup_deinit) struct checkup checkup = {0};
    TRY(doctor_examine(&checkup));
    CLEANUP(output_deinit) struct output output;
    output_init(&output, STDOUT_FILENO);
    (settings->json ? doctor_write_json : doctor_write_text)(&output, &checkup);
    invocation->exit_status = checkup.way ? EXIT_SUCCESS : EXIT_FAILURE;
    return output_finish(&output);
}

static const struct command_option options[] = {
    {"json", 0, NULL, OPTION_FLAG, offsetof(struct settings, json), "write JSON"},
    {0},
};

const struct command doctor_command = {
    .name = "doctor",
    .summary = "show what works on this machine, and how to mend the rest",
    .operands = "",
    .description =
        "Tries each of sonde's abilities on a process of its own, and says what each lack costs "
        "and what would mend it. It changes nothing. The answers hold for this user in this "
        "container.\n\n"
        "It exits 1 only if there is no way to record at all.",
    .settings_size = sizeof(struct settings),
    .groups = (const struct option_group[]){{"Options", options}, {0}},
    .examples =
        (const struct example[]){
            {"sonde doctor", "what this user can do here"},
            {"sonde doctor --json", "the same for a script"},
            {0},
        },
    .run = run,
};
