#include "collect/sample/description.h"

#include <sys/utsname.h>

#include "base/clock.h"

void sampling_describe_start(const struct sampling *sampling)
{
    struct profile *profile = sampling->machine->profile;
    CLEANUP(buffer_deinit) struct buffer subject = {0};
    scope_describe(sampling->scope, sampling->target ? sampling->target->command : NULL, &subject);
    profile_set_text(profile, PROPERTY_COMMAND, buffer_string(&subject));
    profile_set_integer(profile, PROPERTY_DATE, time(NULL));
    profile_set_integer(profile, PROPERTY_START, (int64_t)sampling->start);
    profile_set_integer(profile, PROPERTY_CPUS, (int64_t)sampling->scope->cpus.count);
    struct utsname system;
    if (uname(&system) == 0)
        profile_set_text(profile, PROPERTY_KERNEL, system.release);
}

// The work of a daemon, or of a launcher's child, is done after the command has ended.
static void note_survivor(const struct machine *machine, bool can_attach)
{
    ID_MAP_FOR_EACH (entry, &machine->processes) {
        const struct process *process = entry->object;
        if (process->exited_count == process->thread_count || !procfs_is_alive(process->pid))
            continue;
        AUTO_FREE char *text = string_format(
            "the command ended, and the recording with it, while %s still ran", process->name);
        AUTO_FREE char *remedy =
            can_attach ? string_format("keep that in the foreground, or attach to it with -p %d",
                                       process->pid)
                       : string_copy("keep that in the foreground");
        profile_add_note(machine->profile, text, remedy);
        return;
    }
}

void sampling_describe_end(const struct sampling *sampling)
{
    struct profile *profile = sampling->machine->profile;
    uint64_t end = sampling->is_paused ? sampling->paused_at : clock_now();
    profile_set_integer(profile, PROPERTY_END, (int64_t)end);
    if (sampling->paused_for)
        profile_set_integer(profile, PROPERTY_PAUSED, (int64_t)sampling->paused_for);
    if (sampling->scope->kind == SCOPE_COMMAND && !sampling->target->is_running) {
        profile_set_integer(profile, PROPERTY_EXIT_STATUS, sampling->target->exit_status);
        note_survivor(sampling->machine, !sampling->settings);
    }
    if (sampling->is_paused && end == sampling->start)
        profile_add_note(profile, "the recording was paused from its start to its end",
                         "shorten --delay, or resume it with SIGUSR2 or sonde_resume()");
    // Idle helper threads always outweigh the CPU time, so the measure is the time that passed.
    uint64_t runnable = sampling->cpu_time + sampling->ready_time;
    bool mostly_waited = 2 * runnable + sampling->paused_for < end - sampling->start;
    if (mostly_waited && sampling->scope->kind != SCOPE_CPUS && !sampling->options.event_count &&
        profile_find_metric(profile, "time"))
        profile_set_text(profile, PROPERTY_DEFAULT_METRIC, "time");
}
