#include "base/output.h"
#include "cli/man_page.h"

struct settings {
    const char *folder;
};

// A NULL command stands for sonde itself, and a NULL path for standard output.
static struct error *write_page(const struct command *command, const char *path)
{
    CLEANUP(output_deinit) struct output output = {0};
    TRY(output_open(&output, path));
    if (command)
        man_page_command(&output.text, command);
    else
        man_page_overview(&output.text);
    return output_finish(&output);
}

static struct error *write_into(const char *folder, const struct command *command)
{
    AUTO_FREE char *path = command ? string_format("%s/sonde-%s.1", folder, command->name)
                                   : string_format("%s/sonde.1", folder);
    return write_page(command, path);
}

static struct error *write_every_page(const char *folder)
{
    for (const struct command *const *command = commands; *command; command++)
        TRY(write_into(folder, *command));
    return write_into(folder, NULL);
}

static struct error *run(struct invocation *invocation)
{
    const char *folder = ((struct settings *)invocation->settings)->folder;
    const char *name = invocation->operands[0];
    if (!name)
        return folder ? write_every_page(folder) : write_page(NULL, NULL);
    for (const struct command *const *command = commands; *command; command++)
        if (strcmp((*command)->name, name) == 0)
            return folder ? write_into(folder, *command) : write_page(*command, NULL);
    invocation->exit_status = EXIT_USAGE;
    return error_create("there is no command '%s'; `sonde --help` lists them", name);
}

static const struct command_option options[] = {
    {"output", 'o', "DIR", OPTION_PATH, offsetof(struct settings, folder),
     "write the page into this folder; with no COMMAND, every page"},
    {0},
};

const struct command manual_command = {
    .name = "manual",
    .summary = "print a man page",
    .operands = "[COMMAND]",
    .description = "Prints the man page of a command, or of sonde itself, in roff. "
                   "`make install` and the Debian package install them all.",
    .max_operands = 1,
    .settings_size = sizeof(struct settings),
    .groups = (const struct option_group[]){{"Options", options}, {0}},
    .examples =
        (const struct example[]){
            {"sonde manual record | man -l -", "Read a page without installing it."},
            {"sonde manual -o ~/.local/share/man/man1", "Install the pages for yourself."},
            {0},
        },
    .run = run,
};
