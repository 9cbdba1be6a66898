#include "cli/command.h"

#define COMMANDS(X)                                                                                \
    X(run)                                                                                         \
    X(record) X(stat) X(list) X(top) X(io) X(gpu) X(report) X(diff) X(view) X(flame) X(collapse)   \
        X(export) X(merge) X(doctor) X(manual) X(completion)

#define DECLARE(name) extern const struct command name##_command __attribute__((weak));
#define LIST(name) &name##_command,

COMMANDS(DECLARE)

const struct command *commands[] = {COMMANDS(LIST) NULL};

// Leaves out those that are not built.
__attribute__((constructor)) static void close_gaps(void)
{
    size_t kept = 0;
    for (size_t i = 0; i < ARRAY_LENGTH(commands); i++) {
        const struct command *entry = TAKE(commands[i]);
        if (entry)
            commands[kept++] = entry;
    }
}
