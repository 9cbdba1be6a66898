#include "cli/collecting.h"

#define FIELD(name) offsetof(struct scope_options, name)

const struct command_option scope_options[] = {
    {"pid", 'p', "PIDS", OPTION_TEXT, FIELD(pids),
     "running processes, with their threads and the children that they start"},
    {"tid", 't', "TIDS", OPTION_TEXT, FIELD(tids), "running threads"},
    {"all-cpus", 'a', NULL, OPTION_FLAG, FIELD(all_cpus), "the whole machine"},
    {"cpu", 'C', "CPUS", OPTION_TEXT, FIELD(cpus), "whatever runs on these CPUs, as in 0-3,8"},
    {"cgroup", 'G', "NAME", OPTION_TEXT, FIELD(cgroup),
     "whatever runs in a cgroup, such as a container or a service"},
    {0},
};

struct error *subject_init(struct subject *subject, const struct scope_options *options,
                           struct invocation *invocation)
{
    bool has_command = invocation->operand_count > 0;
    *subject = (struct subject){0};
    TRY(scope_init(&subject->scope, options, has_command));
    struct error *error = has_command ? target_init(&subject->target, invocation->operands) : NULL;
    invocation->exit_status = subject->target.exit_status;
    TRY(error);
    return watch_init(&subject->watch, &subject->scope, has_command ? &subject->target : NULL);
}

void subject_deinit(struct subject *subject)
{
    watch_deinit(&subject->watch);
    target_deinit(&subject->target);
    scope_deinit(&subject->scope);
}
