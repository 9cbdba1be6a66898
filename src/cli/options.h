// Turns a command line into a command's settings.
#pragma once

#include "cli/command.h"

struct parsed_options {
    const struct command *command;
    struct invocation invocation;
    bool wants_help;
};

// `arguments[0]` is the command's name.
MUST_USE struct error *options_parse(struct parsed_options *parsed, const struct command *command,
                                     int count, char **arguments);
void parsed_options_deinit(struct parsed_options *parsed);

// Seconds, or a number with one of the units ns, us, ms, s, m and h.
bool parse_duration(const char *text, uint64_t *nanoseconds);
bool parse_count(const char *text, uint64_t *count);
