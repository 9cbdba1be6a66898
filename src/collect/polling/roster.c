#include "collect/polling/roster.h"

#include "base/clock.h"
#include "collect/perf_open.h"
#include "collect/polling/sleeps.h"

// Looking takes at most one part in this many of a CPU.
#define LOOK_SPACING 10
// A look at an idle thread may be late by one part in this many of its idle time.
#define IDLE_SPACING 64
#define LONGEST_NEGLECT (64 * MILLISECOND)
// A long round is broken off after this time, so that the sampler can empty its buffers.
#define LONGEST_STINT (4 * MILLISECOND)

static void explain_way(struct profile *profile, const char *way, const char *limits)
{
    AUTO_FREE char *cause = NULL, *remedy = NULL;
    perf_explain_denial(&cause, &remedy);
    AUTO_FREE char *text = string_format("%s, so sonde used %s; %s", cause, way, limits);
    profile_add_note(profile, text, remedy);
    profile_set_text(profile, PROPERTY_METHOD, way);
}

void roster_init(struct roster *roster, struct sampling *sampling, struct roster_user user,
                 const char *way, const char *limits)
{
    struct profile *profile = sampling->machine->profile;
    *roster = (struct roster){sampling, user};
    explain_way(profile, way, limits);
    roster->off_cpu = sampling->options.blocked && schedule_is_kept() ? &roster->own_off_cpu : NULL;
    if (roster->off_cpu)
        off_cpu_init(roster->off_cpu, sampling);
    else if (sampling->options.blocked)
        profile_add_note(profile,
                         "this kernel keeps no /proc/PID/schedstat, so the time off the "
                         "CPU is missing",
                         "use a kernel built with CONFIG_SCHED_INFO");
    roster->own_off_cpu.is_polled = true;
    roster->samples = profile_metric(profile, "samples");
    roster->cpu = profile_metric(profile, "cpu");
    profile_set_text(profile, PROPERTY_DEFAULT_METRIC, "cpu");
}

void roster_init_for_sleeps(struct roster *roster, struct sampling *sampling,
                            struct off_cpu *off_cpu)
{
    *roster = (struct roster){sampling, {sizeof(struct member)}, .off_cpu = off_cpu};
}

void roster_deinit(struct roster *roster)
{
    ID_MAP_FOR_EACH (entry, &roster->members)
        free(entry->object);
    id_map_deinit(&roster->members);
    off_cpu_deinit(&roster->own_off_cpu);
}

uint64_t roster_period(const struct sampling_options *options, uint64_t default_frequency)
{
    uint64_t frequency = options->frequency ? options->frequency : default_frequency;
    return options->period ? options->period : MAX(SECOND / frequency, 1);
}

static void drop_member(struct roster *roster, pid_t tid, uint64_t time)
{
    AUTO_FREE struct member *member = id_map_remove(&roster->members, tid);
    if (member && roster->off_cpu)
        off_cpu_forget(roster->off_cpu, tid, time);
}

struct member *roster_add(struct roster *roster, struct thread *thread, uint64_t start)
{
    uint64_t now = clock_now();
    drop_member(roster, thread->tid, start ? start : now);
    struct member *member = memory_allocate(1, roster->user.member_size);
    *member = (struct member){.tid = thread->tid, .seen_at = now, .changed_at = now};
    schedule_read(member->tid, &member->seen);
    if (roster->off_cpu)
        sleeps_begin(member, start);
    id_map_put(&roster->members, member->tid, member);
    return member;
}

void roster_remove(struct roster *roster, pid_t tid, uint64_t time)
{
    drop_member(roster, tid, time);
    struct thread *thread = machine_find_thread(roster->sampling->machine, tid);
    if (thread && !thread->exit_time)
        machine_exit(roster->sampling->machine, thread, time);
}

void roster_add_sample(struct roster *roster, struct member *member, stack_id stack, uint64_t time,
                       uint64_t cpu_time, int64_t count)
{
    struct machine *machine = roster->sampling->machine;
    struct thread *thread = machine_find_thread(machine, member->tid);
    member->last_sample = stack;
    if (roster->sampling->is_paused) {
        roster->sampling->paused_cpu_time += cpu_time;
        return;
    }
    roster->sampling->cpu_time += cpu_time;
    const struct weight weights[] = {{roster->cpu, (int64_t)cpu_time}, {roster->samples, count}};
    profile_add(machine->profile, &(struct fact){.kind = FACT_SAMPLE,
                                                 .track = machine_track(machine, thread),
                                                 .time = time,
                                                 .stack = stack,
                                                 .weights = weights,
                                                 .weight_count = count ? 2 : 1});
    if (roster->off_cpu)
        off_cpu_note_running(roster->off_cpu, thread, stack, time);
}

// False if the thread is gone.
static bool look_at(struct roster *roster, struct member *member)
{
    struct thread *thread = machine_find_thread(roster->sampling->machine, member->tid);
    struct schedule latest, before = member->seen;
    if (!thread || !schedule_read(member->tid, &latest) || latest.turns < before.turns)
        return false;
    uint64_t now = clock_now();
    if (roster->off_cpu)
        sleeps_look(roster->off_cpu, member, thread, latest, now);
    member->seen = latest;
    member->seen_at = now;
    if (schedule_equals(latest, before))
        return true;
    member->changed_at = now;
    roster->turns += latest.turns - before.turns;
    if (roster->user.on_progress)
        roster->user.on_progress(roster->user.context, member, latest.running - before.running);
    return true;
}

static bool is_due(const struct member *member, uint64_t now)
{
    uint64_t idle_time = member->seen_at - member->changed_at;
    return now >= member->seen_at + MIN(idle_time / IDLE_SPACING, LONGEST_NEGLECT);
}

// False if it ran out of time. A look at a thread that is just falling asleep can take a tick.
static bool continue_round(struct roster *roster, uint64_t start)
{
    CLEANUP(numbers_deinit) struct numbers gone = {0};
    bool is_finished = true;
    ID_MAP_FOR_EACH (entry, &roster->members) {
        if (!is_finished || !is_due(entry->object, roster->round_start))
            continue;
        if (!look_at(roster, entry->object))
            vector_push(&gone, (pid_t)entry->id);
        is_finished = clock_now() < start + LONGEST_STINT;
    }
    FOR_EACH (tid, &gone)
        roster_remove(roster, *tid, start);
    return is_finished;
}

uint64_t roster_look(struct roster *roster, uint64_t interval)
{
    uint64_t start = clock_now(), cost_before = clock_read(CLOCK_THREAD_CPUTIME_ID);
    roster->round_start = roster->round_start ?: start;
    bool is_finished = continue_round(roster, start);
    if (roster->off_cpu)
        off_cpu_inspect(roster->off_cpu, start);
    roster->round_cost += clock_read(CLOCK_THREAD_CPUTIME_ID) - cost_before;
    if (!is_finished)
        return 0;
    // A round that first meets some code costs far more than the next will.
    interval = MAX(interval, LOOK_SPACING * MIN(roster->round_cost, roster->last_cost));
    roster->last_cost = roster->round_cost;
    roster->round_start = roster->round_cost = 0;
    // Uneven, so that the looks do not fall into step with the program.
    return interval / 2 + hash_mix(start) % interval;
}

void roster_set_paused(struct roster *roster, bool is_paused, uint64_t time)
{
    if (roster->off_cpu)
        off_cpu_settle(roster->off_cpu, time);
    sampling_set_paused(roster->sampling, is_paused, time);
    ID_MAP_FOR_EACH (entry, &roster->members)
        ((struct member *)entry->object)->unplaced_waiting = 0;
}

void roster_finish(struct roster *roster, uint64_t cpu_time)
{
    if (roster->off_cpu)
        off_cpu_settle(roster->off_cpu, clock_now());
    sampling_add_unsampled(roster->sampling, cpu_time);
}
