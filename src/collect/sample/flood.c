#include "collect/sample/flood.h"

#include "base/clock.h"

// A flood starts with a switch this often on each busy CPU, and ends with a quarter of that.
#define FLOOD_SPACING (40 * MICROSECOND)
#define CALM_SPACING (4 * FLOOD_SPACING)
#define FLOOD_WINDOW (24 * MILLISECOND)
#define CALM_WINDOW (250 * MILLISECOND)
#define LOOK_INTERVAL (4 * MILLISECOND)

void flood_init(struct flood *flood, struct channels *channels, struct off_cpu *off_cpu)
{
    *flood = (struct flood){channels, off_cpu, .window_start.time = clock_now()};
}

void flood_deinit(struct flood *flood)
{
    roster_deinit(&flood->roster);
    flood->roster = (struct roster){0};
}

static struct tide read_tide(const struct flood *flood, uint64_t now)
{
    const struct sampling *sampling = flood->channels->sampling;
    return (struct tide){now, sampling->cpu_time + sampling->paused_cpu_time,
                         flood->off_cpu->is_polled ? flood->roster.turns
                                                   : flood->off_cpu->absence_count};
}

static void begin(struct flood *flood)
{
    flood->off_cpu->is_polled = true;
    channels_report_switches(flood->channels, false);
    profile_add_note(flood->channels->sampling->machine->profile,
                     "at times the threads switched so often that their waits were sampled, with "
                     "no wake-ups and no kernel frames",
                     "to see those, record a part of the work with fewer switches");
}

static void end(struct flood *flood)
{
    struct machine *machine = flood->channels->sampling->machine;
    channels_report_switches(flood->channels, true);
    roster_look(&flood->roster, LOOK_INTERVAL);
    ID_MAP_FOR_EACH (entry, &flood->roster.members) {
        struct thread *thread = machine_find_thread(machine, (pid_t)entry->id);
        off_cpu_return(flood->off_cpu, (pid_t)entry->id, clock_now());
        if (thread && procfs_is_asleep(thread->tid))
            off_cpu_leave(flood->off_cpu, thread, clock_now(), false);
    }
    flood->off_cpu->is_polled = false;
    flood_deinit(flood);
}

void flood_decide(struct flood *flood, uint64_t now)
{
    bool is_on = flood->off_cpu->is_polled;
    struct tide first = flood->window_start, last = read_tide(flood, now);
    if (now - first.time < (is_on ? CALM_WINDOW : FLOOD_WINDOW))
        return;
    uint64_t busy = MAX(now - first.time, last.cpu_time - first.cpu_time);
    uint64_t spacing = busy / MAX(last.switches - first.switches, 1);
    if (is_on && spacing > CALM_SPACING)
        end(flood);
    else if (!is_on && spacing < FLOOD_SPACING && schedule_is_kept())
        begin(flood);
    flood->window_start = read_tide(flood, now);
}

static void add_new_threads(struct flood *flood)
{
    ID_MAP_FOR_EACH (entry, &flood->roster.sampling->machine->threads) {
        struct thread *thread = entry->object;
        if (!thread->tid || thread->exit_time || id_map_get(&flood->roster.members, thread->tid))
            continue;
        off_cpu_return(flood->off_cpu, thread->tid, clock_now());
        roster_add(&flood->roster, thread, 0)->has_known_maps = true;
    }
}

uint64_t flood_look(struct flood *flood, bool met_new_task)
{
    if (!flood->off_cpu->is_polled)
        return UINT64_MAX;
    bool is_first = !flood->roster.sampling;
    if (is_first)
        roster_init_for_sleeps(&flood->roster, flood->channels->sampling, flood->off_cpu);
    if (is_first || met_new_task)
        add_new_threads(flood);
    uint64_t now = clock_now();
    if (now >= flood->next_look)
        flood->next_look = now + roster_look(&flood->roster, LOOK_INTERVAL);
    return flood->next_look - now;
}
