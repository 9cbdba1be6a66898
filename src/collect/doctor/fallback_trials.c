// The trials of the ways to sample without perf events.
#include <sys/ptrace.h>

#include "base/clock.h"
#include "collect/doctor/trials.h"
#include "collect/preload.h"
#include "collect/ptrace/permission.h"
#include "collect/target.h"
#include "collect/timers/inbox.h"

static void note_sample(void *has_sample, const struct message *header, struct bytes body)
{
    *(bool *)has_sample |= header->kind == MESSAGE_SAMPLE;
}

static bool await_sample(struct inbox *inbox, struct target *target)
{
    struct timespec moment = clock_timespec(MILLISECOND);
    bool has_sample = false, has_ended = false;
    while (!has_sample && !has_ended) {
        nanosleep(&moment, NULL);
        has_ended = target_reap(target);
        inbox_drain(inbox, note_sample, &has_sample);
    }
    if (!has_ended)
        kill(target->pid, SIGKILL);
    while (!target_reap(target))
        nanosleep(&moment, NULL);
    return has_sample;
}

struct error *try_timers(struct buffer *seen)
{
    char *command[] = {"/bin/sh", "-c", "i=0; while [ $i -lt 200000 ]; do i=$((i + 1)); done",
                       NULL};
    CLEANUP(inbox_deinit) struct inbox inbox = {0};
    TRY(inbox_init(&inbox, MILLISECOND));
    CLEANUP(target_deinit) struct target target = {0};
    TRY(target_init(&target, command));
    TRY(target_hold(&target, inbox.preload.environment.items));
    TRY(target_release(&target));
    if (!await_sample(&inbox, &target))
        return error_create("%s %s, and gave no sample", command[0],
                            preload_obstacle(target.path) ?: "was started with sonde's library");
    buffer_format(seen, "took a sample of %s through sonde's library", command[0]);
    return NULL;
}

// The parent is no descendant, so Yama treats it as it does the process of a -p. It is not stopped,
// and is let go when this process ends.
struct error *try_ptrace(struct buffer *seen)
{
    TRY(ptrace_check_task(getppid()));
    if (ptrace(PTRACE_SEIZE, getppid(), NULL, NULL) != 0)
        return error_from_errno("cannot attach to a process of the same user");
    buffer_add_string(seen, "attached to a running process");
    return NULL;
}
