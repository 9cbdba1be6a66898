#include "cli/man_page.h"

#include <ctype.h>

// Without these, roff would print typographic marks that cannot be pasted into a shell.
static const char *const escapes[UINT8_MAX + 1] = {
    ['\\'] = "\\e",  ['-'] = "\\-",   ['\''] = "\\(aq", ['`'] = "\\(ga",
    ['"'] = "\\(dq", ['^'] = "\\(ha", ['~'] = "\\(ti",  ['|'] = "|\\:",
};

static void add_escaped(struct buffer *into, const char *text, size_t length)
{
    for (const uint8_t *at = (const uint8_t *)text; length--; at++) {
        if (escapes[*at])
            buffer_add_string(into, escapes[*at]);
        else
            buffer_add_byte(into, *at);
    }
}

static void add_in_font(struct buffer *into, char font, const char *prefix, const char *text)
{
    buffer_format(into, "\\f%c%s", font, prefix);
    add_escaped(into, text, strlen(text));
    buffer_add_string(into, "\\fR");
}

// Keeps the text's own line breaks. `\&` keeps a line that starts with a dot from being a request.
static void add_lines(struct buffer *into, const char *text)
{
    while (*text) {
        size_t length = strcspn(text, "\n"), breaks = strspn(text + length, "\n");
        buffer_add_string(into, "\\&");
        add_escaped(into, text, length);
        text += length + breaks;
        buffer_add_string(into, !*text ? "\n" : breaks > 1 ? "\n.sp\n" : "\n.br\n");
    }
}

static void add_heading(struct buffer *into, const char *name, const char *summary)
{
    buffer_add_string(into, ".\\\" -*- coding: UTF-8 -*-\n.TH ");
    for (const char *at = name; *at; at++)
        buffer_add_byte(into, toupper((uint8_t)*at));
    buffer_format(into,
                  " 1 \"\" \"sonde " SONDE_VERSION "\" \"sonde manual\"\n.nh\n.ad l\n"
                  ".SH NAME\n%s \\- ",
                  name);
    add_escaped(into, summary, strlen(summary));
    buffer_add_string(into, "\n.SH SYNOPSIS\n");
}

static void add_option(struct buffer *into, const struct command_option *option)
{
    buffer_add_string(into, ".TP\n");
    if (option->letter)
        buffer_format(into, "\\fB\\-%c\\fR%s", option->letter, option->name ? ", " : "");
    if (option->name)
        add_in_font(into, 'B', "\\-\\-", option->name);
    if (option->value && *option->value == '[')
        add_in_font(into, 'I', option->name ? "[=" : "[", option->value + 1);
    else if (option->value)
        add_in_font(into, 'I', " ", option->value);
    buffer_add_byte(into, '\n');
    add_lines(into, option->help);
}

static void add_examples(struct buffer *into, const struct example *examples)
{
    buffer_add_string(into, ".SH EXAMPLES\n");
    for (const struct example *example = examples; example->line; example++) {
        buffer_add_string(into, ".TP\n");
        add_in_font(into, 'B', "", example->line);
        buffer_add_byte(into, '\n');
        add_lines(into, example->meaning);
    }
}

static void add_exit_status(struct buffer *into, const struct command *command)
{
    buffer_add_string(into, ".SH EXIT STATUS\n");
    if (command->is_collector)
        buffer_format(into,
                      "The target's, or 128 plus the signal that ended it. %d if sonde failed, 126 "
                      "if the target cannot be run, and 127 if it was not found.\n",
                      EXIT_COLLECTOR_FAILED);
    else
        buffer_format(into, "0 on success, %d on failure, and %d for a wrong command line.\n",
                      EXIT_READER_FAILED, EXIT_USAGE);
}

void man_page_command(struct buffer *into, const struct command *command)
{
    AUTO_FREE char *name = string_format("sonde-%s", command->name);
    add_heading(into, name, command->summary);
    buffer_format(into, "\\fBsonde %s\\fR [options] ", command->name);
    add_in_font(into, 'I', "", command->operands);
    buffer_add_string(into, "\n.SH DESCRIPTION\n");
    add_lines(into, command->description);
    FOR_EACH_OPTION (group, option, command) {
        if (option == command->groups->options)
            buffer_add_string(into, ".SH OPTIONS\n");
        if (option == group->options && command->groups[1].options)
            buffer_format(into, ".SS %s\n", group->title);
        if (option->help)
            add_option(into, option);
    }
    add_examples(into, command->examples);
    add_exit_status(into, command);
    buffer_add_string(into, ".SH SEE ALSO\n.BR sonde (1)\n");
}

void man_page_overview(struct buffer *into)
{
    add_heading(into, "sonde", "show where a Linux program spends its time");
    buffer_add_string(into, "\\fBsonde\\fR \\fICOMMAND\\fR [options] ...\n.SH DESCRIPTION\n");
    add_lines(into, "Start with `sonde run -- PROGRAM`. Commands that run a program write a "
                    "recording, " DEFAULT_RECORDING " by default. The others read recordings, and "
                    "the files of other profilers.\n\n"
                    "`sonde COMMAND --help` gives a command's options and examples.");
    buffer_add_string(into, ".SH COMMANDS\n");
    for (const struct command *const *command = commands; *command; command++) {
        buffer_format(into, ".TP\n.BR sonde\\-%s (1)\n", (*command)->name);
        add_lines(into, (*command)->summary);
    }
    buffer_add_string(into, ".SH ENVIRONMENT\n.TP\n.B NO_COLOR\nTurns colour off.\n");
}
