#include "collect/polling/sleeps.h"

#include <errno.h>

#include "base/clock.h"
#include "collect/sample/waiting_stack.h"

// Short sleeps that the looks missed add up to a few of their intervals. Far more means that sonde
// itself was stopped, so nothing says where the thread waited.
#define LONGEST_CARRY (100 * MILLISECOND)
// With this many turns on a CPU between two looks, a thread's sleeps are shorter than a look.
#define MANY_TURNS 16
#define SHORT_SLEEP_TRIES 8

static stack_id trace_sleeper(struct machine *machine, struct thread *thread, void *unused)
{
    return waiting_stack_read(machine, thread);
}

// A very short sleep ends while its stack is read, so a stack is trusted only if it recurs.
static stack_id catch_short_sleep(struct machine *machine, struct member *member,
                                  struct thread *thread, stack_id suspect)
{
    for (unsigned i = 0; i < SHORT_SLEEP_TRIES; i++) {
        stack_id stack = waiting_stack_read(machine, thread);
        if (stack && (stack == suspect || stack == member->last_sleep))
            return stack;
        suspect = stack ?: suspect;
    }
    return 0;
}

// `*stack` is 0 for a thread that may not be inspected.
static bool find_asleep(struct machine *machine, struct member *member, struct thread *thread,
                        struct schedule before, stack_id *stack)
{
    *stack = member_trace(member, machine, thread, trace_sleeper, NULL);
    bool seems_asleep =
        *stack || ((errno == EPERM || errno == EACCES) && procfs_is_asleep(member->tid));
    struct schedule after;
    if (seems_asleep && schedule_read(member->tid, &after) && schedule_equals(before, after))
        return true;
    if (before.turns - member->seen.turns < MANY_TURNS)
        return false;
    *stack = catch_short_sleep(machine, member, thread, *stack);
    return *stack;
}

// It goes to the stack of the next sample or, if there is none, to that of the last sleep.
static void add_ready_time(struct off_cpu *off_cpu, struct member *member, struct thread *thread,
                           uint64_t duration, uint64_t now)
{
    if (member->is_asleep)
        off_cpu_note_leaving(off_cpu, thread, member->last_sleep);
    off_cpu_leave(off_cpu, thread, now - duration, true);
    off_cpu_return(off_cpu, member->tid, now);
}

// A new name of a process's first thread may be that of a new program, which is not for here.
static void refresh_name(struct machine *machine, struct thread *thread)
{
    AUTO_FREE char *name =
        thread->tid != thread->process->pid ? file_read_text("/proc/%d/comm", thread->tid) : NULL;
    if (name && strcmp(name, thread->name) != 0)
        machine_rename(machine, thread, name);
}

static void add_unseen_waiting(struct off_cpu *off_cpu, struct thread *thread, uint64_t duration,
                               uint64_t end)
{
    struct profile *profile = off_cpu->sampling->machine->profile;
    off_cpu_note_leaving(off_cpu, thread,
                         profile_stack(profile, 0, profile_marker(profile, MARKER_UNSAMPLED)));
    off_cpu_leave(off_cpu, thread, end - duration, false);
    off_cpu_return(off_cpu, thread->tid, end);
}

// How much of the unplaced time goes to the sleep that has just been found.
static uint64_t take_waiting(struct off_cpu *off_cpu, struct member *member, struct thread *thread,
                             uint64_t now)
{
    uint64_t unplaced = MAX(member->unplaced_waiting, 0);
    uint64_t recent = MIN(unplaced, now - member->last_awake), earlier = unplaced - recent;
    member->unplaced_waiting -= (int64_t)unplaced;
    int64_t sleeps_before = member->sleeps;
    member->sleeps = member_count_sleeps(member);
    // With no sleep in between, it was a hypervisor or sonde's halts that kept the thread back.
    if (member->sleeps <= sleeps_before + 1)
        add_ready_time(off_cpu, member, thread, earlier, now - recent);
    else if (earlier > LONGEST_CARRY)
        add_unseen_waiting(off_cpu, thread, earlier, now - recent);
    else
        return unplaced;
    return recent;
}

static void fall_asleep(struct off_cpu *off_cpu, struct member *member, struct thread *thread,
                        stack_id stack, uint64_t now)
{
    struct machine *machine = off_cpu->sampling->machine;
    if (stack != member->last_sleep) {
        refresh_name(machine, thread);
        member_refresh_maps(member, machine, thread);
    }
    uint64_t waited = take_waiting(off_cpu, member, thread, now);
    if (member->last_sample)
        off_cpu_note_running(off_cpu, thread, member->last_sample, now - waited);
    member->is_asleep = true;
    member->last_sleep = stack;
    off_cpu_note_leaving(off_cpu, thread, stack);
    off_cpu_leave(off_cpu, thread, now - waited, false);
}

void sleeps_begin(struct member *member, uint64_t start)
{
    member->last_awake = start ? start : member->seen_at;
    member->sleeps = member_count_sleeps(member);
    int64_t waited =
        (int64_t)(member->seen_at - member->last_awake - member->seen.running - member->seen.ready);
    member->unplaced_waiting = MAX(waited, 0);
}

void sleeps_look(struct off_cpu *off_cpu, struct member *member, struct thread *thread,
                 struct schedule latest, uint64_t now)
{
    if (member->is_asleep && schedule_equals(latest, member->seen))
        return;
    uint64_t ready = latest.ready - member->seen.ready;
    int64_t waited =
        (int64_t)(now - member->seen_at - ready - (latest.running - member->seen.running));
    stack_id stack;
    bool is_asleep = !member->is_halting &&
                     find_asleep(off_cpu->sampling->machine, member, thread, latest, &stack);
    if (member->is_asleep) {
        // Between two sleeps, there is no telling how they shared the time. It is negative if the
        // thread already stood in the queue for a CPU at earlier looks.
        int64_t share = is_asleep && waited > 0 ? waited / 2 : waited;
        off_cpu_return(off_cpu, member->tid, member->seen_at + share);
        waited -= share;
        member->last_awake = member->seen_at;
    }
    if (ready)
        add_ready_time(off_cpu, member, thread, ready, now);
    member->is_asleep = false;
    member->unplaced_waiting += waited;
    if (is_asleep)
        fall_asleep(off_cpu, member, thread, stack, now);
    member->last_awake = now;
}
