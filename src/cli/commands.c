#include "cli/command.h"

// clang-format off
#define COMMANDS(X) \
    X(run) \
    X(record) \
    X(calls) \
    X(count) \
    X(roofline) \
    X(stat) \
    X(list) \
    X(heap) \
    X(trace) \
    X(top) \
    X(io) \
    X(gpu) \
    X(report) \
    X(diff) \
    X(view) \
    X(flame) \
    X(collapse) \
    X(export) \
    X(merge) \
    X(doctor) \
    X(manual) \
    X(completion)
// clang-format on

#define DECLARE(name) extern const struct command name##_command;
#define LIST(name) &name##_command,

COMMANDS(DECLARE)

const struct command *const commands[] = {COMMANDS(LIST) NULL};
