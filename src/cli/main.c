#include <fcntl.h>
#include <stdio.h>

#include "base/output.h"
#include "base/text.h"
#include "cli/help.h"
#include "cli/options.h"

static int fail(struct error *error, int exit_status)
{
    say("%s", error->message);
    error_destroy(error);
    return exit_status;
}

static int print_help(const struct command *command)
{
    CLEANUP(output_deinit) struct output output;
    output_init(&output, STDOUT_FILENO);
    if (command)
        help_command(&output.text, command);
    else
        help_overview(&output.text);
    struct error *error = output_finish(&output);
    return error ? fail(error, EXIT_FAILURE) : EXIT_SUCCESS;
}

static const struct command *find_command(const char *name, size_t distance)
{
    for (const struct command *const *command = commands; *command; command++)
        if (text_distance((*command)->name, name) <= distance)
            return *command;
    return NULL;
}

static struct error *explain_unknown(const char *name)
{
    const struct command *near = find_command(name, 1);
    near = near ? near : find_command(name, 2);
    struct error *error = error_create("there is no command '%s'", name);
    return near ? error_advise(error, "did you mean `sonde %s`?", near->name)
                : error_advise(error, "`sonde --help` lists them");
}

static int run_command(const struct command *command, int count, char **arguments)
{
    CLEANUP(parsed_options_deinit) struct parsed_options parsed = {0};
    struct error *error = options_parse(&parsed, command, count, arguments);
    if (error)
        return fail(error_advise(error, "see `sonde %s --help`", command->name),
                    command->is_collector ? EXIT_COLLECTOR_FAILED : EXIT_USAGE);
    if (parsed.wants_help)
        return print_help(command);
    error = command->run(&parsed.invocation);
    int status = parsed.invocation.exit_status;
    if (error && !status)
        status = command->is_collector ? EXIT_COLLECTOR_FAILED : EXIT_READER_FAILED;
    return error ? fail(error, status) : status;
}

// Otherwise a file that sonde opens could take a closed stream's number, and get its messages.
// The stand-ins close on exec, so a target finds its streams as they were given.
static void occupy_closed_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY | O_CLOEXEC) < 0)
            return;
}

// The kernel passes all that follows the program in `#!/usr/bin/sonde trace -s` as one argument.
static void split_first_argument(int *count, char ***arguments)
{
    static VECTOR(char *) words;
    for (int i = 0; i < *count; i++)
        for (char *rest = (*arguments)[i], *word; (word = strsep(&rest, i == 1 ? " \t" : ""));)
            if (*word || i != 1)
                vector_push(&words, word);
    *count = (int)words.count;
    vector_push(&words, NULL);
    *arguments = words.items;
}

int main(int count, char **arguments)
{
    occupy_closed_streams();
    if (count > 2 && strpbrk(arguments[1], " \t"))
        split_first_argument(&count, &arguments);
    const char *first = count > 1 ? arguments[1] : "help";
    if (strcmp(first, "--version") == 0 || strcmp(first, "version") == 0)
        return puts("sonde " SONDE_VERSION) == EOF;
    bool wants_help =
        strcmp(first, "help") == 0 || strcmp(first, "--help") == 0 || strcmp(first, "-h") == 0;
    if (wants_help && count <= 2)
        return print_help(NULL);
    const char *name = arguments[1 + wants_help];
    const struct command *command = find_command(name, 0);
    if (!command)
        return fail(explain_unknown(name), EXIT_USAGE);
    return wants_help ? print_help(command) : run_command(command, count - 1, arguments + 1);
}
