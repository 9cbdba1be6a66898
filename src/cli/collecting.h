// What the commands that observe programs share.
#pragma once

#include "cli/command.h"
#include "collect/watch.h"

// -p, -t, -a, -C and -G, into a `struct scope_options`.
extern const struct command_option scope_options[];

// What is observed, and the wait for its end.
struct subject {
    struct scope scope;
    struct target target;
    struct watch watch; // its `target` is NULL if there is no command
};

// Finds the tasks and the command, but starts nothing. A command that cannot be run sets the
// invocation's exit status.
MUST_USE struct error *subject_init(struct subject *subject, const struct scope_options *options,
                                    struct invocation *invocation);
void subject_deinit(struct subject *subject);
