#include "collect/polling/member.h"

#include "base/clock.h"
#include "collect/procfs.h"

// Reading a thread's maps takes at most one part in this many of the time.
#define NEEDED_SPACING 20
#define ROUTINE_SPACING 200
// The first reading also opens the files.
#define HIGHEST_COST MILLISECOND

static bool read_maps(struct member *member, struct machine *machine, struct thread *thread,
                      uint64_t spacing)
{
    uint64_t now = clock_now();
    if (member->has_known_maps || now < member->maps_read_at + spacing * member->maps_cost)
        return false;
    uint64_t before = clock_read(CLOCK_THREAD_CPUTIME_ID);
    machine_read_maps(machine, thread->process);
    uint64_t cost = clock_read(CLOCK_THREAD_CPUTIME_ID) - before;
    member->maps_read_at = now;
    member->maps_cost = MIN(cost, HIGHEST_COST) * thread->process->thread_count;
    return true;
}

static bool is_truncated(struct profile *profile, stack_id stack)
{
    while (profile->stacks.items[stack].caller)
        stack = profile->stacks.items[stack].caller;
    return stack && profile->stacks.items[stack].frame == profile_marker(profile, MARKER_TRUNCATED);
}

stack_id member_trace(struct member *member, struct machine *machine, struct thread *thread,
                      stack_tracer *trace, void *context)
{
    stack_id stack = trace(machine, thread, context);
    if (is_truncated(machine->profile, stack) && read_maps(member, machine, thread, NEEDED_SPACING))
        stack = trace(machine, thread, context);
    return stack;
}

void member_refresh_maps(struct member *member, struct machine *machine, struct thread *thread)
{
    read_maps(member, machine, thread, ROUTINE_SPACING);
}

int64_t member_count_sleeps(const struct member *member)
{
    return procfs_status_number(member->tid, "voluntary_ctxt_switches") - member->halts;
}
