#include "cli/help.h"

#define LINE_WIDTH 80
#define HELP_COLUMN 26

// Fills lines from `column` on, and starts each later one at `indent`.
static void add_wrapped(struct buffer *into, const char *text, size_t column, size_t indent)
{
    for (bool line_is_empty = true; *text;) {
        size_t length = strcspn(text, " \n");
        if (!line_is_empty && column + 1 + length > LINE_WIDTH) {
            buffer_format(into, "\n%*s", (int)indent, "");
            column = indent;
        } else if (!line_is_empty) {
            buffer_add_byte(into, ' ');
            column++;
        }
        buffer_add(into, text, length);
        column += length;
        text += length;
        line_is_empty = *text == '\n';
        if (line_is_empty) {
            buffer_format(into, "\n%*s", (int)indent, "");
            column = indent;
        }
        text += *text != '\0';
    }
    buffer_add_byte(into, '\n');
}

static void add_option(struct buffer *into, const struct command_option *option)
{
    size_t start = into->count;
    if (option->letter)
        buffer_format(into, "  -%c%s", option->letter, option->name ? ", " : "");
    else
        buffer_add_string(into, "      ");
    if (option->name)
        buffer_format(into, "--%s", option->name);
    if (option->value && *option->value == '[')
        buffer_format(into, "[%s%s", option->name ? "=" : "", option->value + 1);
    else if (option->value)
        buffer_format(into, " %s", option->value);
    size_t width = into->count - start;
    if (width + 2 > HELP_COLUMN) {
        buffer_add_byte(into, '\n');
        width = 0;
    }
    buffer_format(into, "%*s", (int)(HELP_COLUMN - width), "");
    add_wrapped(into, option->help, HELP_COLUMN, HELP_COLUMN);
}

void help_command(struct buffer *into, const struct command *command)
{
    buffer_format(into, "Usage: sonde %s [options] %s\n\n", command->name, command->operands);
    add_wrapped(into, command->description, 0, 0);
    FOR_EACH_OPTION (group, option, command) {
        if (option == group->options)
            buffer_format(into, "\n%s:\n", group->title);
        if (option->help)
            add_option(into, option);
    }
    buffer_add_string(into, "\nExamples:\n");
    for (const struct example *example = command->examples; example->line; example++) {
        buffer_format(into, "  %s\n      ", example->line);
        add_wrapped(into, example->meaning, 6, 6);
    }
}

void help_overview(struct buffer *into)
{
    buffer_add_string(into, "sonde shows where a Linux program spends its time.\n\n"
                            "Start with: sonde run -- PROGRAM [ARGUMENTS]\n\n"
                            "Commands:\n");
    for (const struct command *const *command = commands; *command; command++)
        buffer_format(into, "  %-12s%s\n", (*command)->name, (*command)->summary);
    buffer_add_string(into, "\n`sonde COMMAND --help` gives a command's options and examples.\n");
}
