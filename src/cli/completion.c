#include "base/output.h"
#include "cli/command.h"
#include "cli/shells/scripts.h"
#include "cli/suggest.h"

struct settings {
    bool suggest;
};

static struct error *run(struct invocation *invocation)
{
    const struct settings *settings = invocation->settings;
    CLEANUP(output_deinit) struct output output;
    output_init(&output, STDOUT_FILENO);
    if (settings->suggest) {
        suggest(&output.text, invocation->operands, invocation->operand_count);
        return output_finish(&output);
    }
    const char *script =
        invocation->operand_count == 1 ? completion_script(invocation->operands[0]) : NULL;
    if (!script) {
        invocation->exit_status = EXIT_USAGE;
        return error_create("name one shell: bash, zsh or fish");
    }
    buffer_add_string(&output.text, script);
    return output_finish(&output);
}

static const struct command_option options[] = {
    {"suggest", 0, NULL, OPTION_FLAG, offsetof(struct settings, suggest),
     "what the scripts call: list the ways to finish the last of the words after --"},
    {0},
};

const struct command completion_command = {
    .name = "completion",
    .summary = "print a shell's script for Tab completion",
    .operands = "bash|zsh|fish",
    .description = "The script completes commands, options, their choices, files and the program "
                   "to run. `make install` and the Debian package install it for all three shells.",
    .max_operands = SIZE_MAX,
    .settings_size = sizeof(struct settings),
    .groups = (const struct option_group[]){{"Options", options}, {0}},
    .examples =
        (const struct example[]){
            {"source <(sonde completion bash)", "Turn it on in this bash."},
            {"source <(sonde completion zsh)", "The same in zsh, after compinit."},
            {"sonde completion fish | source", "The same in fish."},
            {0},
        },
    .run = run,
};
