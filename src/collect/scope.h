// What a collector observes: the command that it starts, running tasks, or whole CPUs.
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "collect/procfs.h"

// As the command line gives it; lists are like "12,15" or "0-3".
struct scope_options {
    const char *pids, *tids, *cpus, *cgroup;
    bool all_cpus;
};

enum scope_kind {
    SCOPE_COMMAND, // the started command and all that it starts
    SCOPE_TASKS,   // running processes or threads, and all that they start
    SCOPE_CPUS,    // whatever runs on `cpus`, in the cgroup if there is one
};

struct scope {
    enum scope_kind kind;
    struct numbers pids, tids;
    struct numbers cpus; // those asked for, or all that are online
    char *cgroup_path;   // its directory, or NULL
    int cgroup_fd;       // valid with a path
};

// Checks that everything named exists. With no option and no command, it is an error.
MUST_USE struct error *scope_init(struct scope *scope, const struct scope_options *options,
                                  bool has_command);
void scope_deinit(struct scope *scope);

// For SCOPE_TASKS: adds the threads that it covers at this moment.
void scope_threads(const struct scope *scope, struct numbers *tids);
// True once every task of a SCOPE_TASKS has ended.
bool scope_has_ended(const struct scope *scope);
// Adds words for what is observed, such as "process 412" or the command line.
void scope_describe(const struct scope *scope, char *const *command, struct buffer *into);
