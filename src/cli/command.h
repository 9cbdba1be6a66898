// A command is one file with one `struct command`, listed in commands.c. Parsing, --help, man
// pages and shell completion all come from what it declares.
#pragma once

#include "base/error.h"
#include "base/vector.h"

#define DEFAULT_RECORDING "profile.sonde"

enum exit_status {
    EXIT_READER_FAILED = 1,
    EXIT_USAGE = 2,
    EXIT_COLLECTOR_FAILED = 125, // 126 and 127 are the target's, as with env(1)
};

// What an option stores in its field of the command's settings.
enum option_type {
    OPTION_FLAG,     // bool
    OPTION_TEXT,     // const char *
    OPTION_PATH,     // const char *; completed as a file
    OPTION_LIST,     // struct words; it may be repeated
    OPTION_COUNT,    // uint64_t
    OPTION_REAL,     // double
    OPTION_DURATION, // uint64_t, in ns; from "1.5", "200ms" or "2m"
    OPTION_CHOICE,   // int: the position of the word in `value`, which is like "a|b|c"
    OPTION_IGNORED,  // nothing: accepted because another tool has it
};

struct words {
    VECTOR_FIELDS(const char *);
};

struct command_option {
    const char *name; // without the dashes; NULL if it has only a letter
    char letter;
    const char *value; // what to call its value; NULL if it takes none, "[X]" if it may
    enum option_type type;
    size_t offset;
    const char *help; // NULL hides it: for another spelling of the option above
};

// Options that several commands share, and where their settings lie in this command's.
struct option_group {
    const char *title;
    const struct command_option *options; // ends with a zeroed one
    size_t offset;
};

struct example {
    const char *line, *meaning;
};

struct invocation {
    void *settings;
    char **operands; // ends with NULL
    size_t operand_count;
    int exit_status;        // for the command to set; an error makes a 0 here into a failure
    struct words arguments; // see `needs_dashes`
};

struct command {
    const char *name;
    const char *summary;     // one line, in lower case
    const char *operands;    // as in "[FILE]"
    const char *description; // paragraphs, with a blank line between them
    // It runs a program: the first operand ends the options, and its own failures exit 125.
    bool is_collector;
    bool needs_dashes;      // before its program; other words go to `arguments` and end no options
    bool single_dash_names; // `-title` is `--title`, as in Perl's scripts
    size_t max_operands;    // unless it is a collector
    bool (*may_take_command)(const void *settings); // with some options only; or NULL
    size_t settings_size;
    const void *defaults;              // NULL for all zeros
    const struct option_group *groups; // ends with a zeroed one
    const struct example *examples;    // ends with a zeroed one
    struct error *(*run)(struct invocation *invocation);
};

extern const struct command *const commands[]; // ends with NULL

#define FOR_EACH_OPTION(group, option, command)                                                    \
    for (const struct option_group *group = (command)->groups; group && group->options; group++)   \
        for (const struct command_option *option = group->options; option_exists(option); option++)

static inline bool option_exists(const struct command_option *option)
{
    return option->name || option->letter;
}
