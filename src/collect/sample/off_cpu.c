#include "collect/sample/off_cpu.h"

#include <errno.h>

#include "base/clock.h"
#include "collect/sample/waiting_stack.h"

#define CHECKPOINT_INTERVAL (400 * MILLISECOND)
#define INSPECTION_BUDGET (2 * MILLISECOND) // of a round
#define SHORTEST_CLASS (64 * MICROSECOND)   // each class is for absences 8 times as long
#define WAIT_CLASSES 5
#define PREEMPTED_CLASS WAIT_CLASSES

struct pool {
    int64_t waiting, ready;
    stack_id last_stack;
};

struct absence {
    uint64_t start, stored_until;
    uint64_t woken_at; // 0 until then; the start if it was preempted
    bool is_preempted;
    stack_id stack;
    track_id waker_track;
    stack_id waker_stack;
};

// A look at a sleeping thread. It holds if one absence spans all of it.
struct inspection {
    uint64_t start, end;
    stack_id stack;
};

struct sleeper {
    pid_t tid;
    track_id track;
    bool is_absent, is_listed;
    struct absence absence;
    stack_id leaving_stack;
    struct inspection inspection;
    struct pool pools[WAIT_CLASSES + 1];
};

static metric_id define_time(struct profile *profile, const char *name, metric_id whole)
{
    return profile_define_metric(profile, (struct metric){profile_string(profile, name),
                                                          UNIT_NANOSECONDS, .part_of = whole});
}

void off_cpu_init(struct off_cpu *off_cpu, struct sampling *sampling)
{
    struct profile *profile = sampling->machine->profile;
    *off_cpu = (struct off_cpu){.sampling = sampling};
    metric_id time = define_time(profile, "time", 0);
    define_time(profile, "cpu", time);
    metric_id blocked = define_time(profile, "blocked", time);
    off_cpu->waiting = define_time(profile, "waiting", blocked);
    off_cpu->ready = define_time(profile, "ready", blocked);
}

void off_cpu_deinit(struct off_cpu *off_cpu)
{
    ID_MAP_FOR_EACH (entry, &off_cpu->threads)
        free(entry->object);
    id_map_deinit(&off_cpu->threads);
    vector_deinit(&off_cpu->to_inspect);
}

static struct sleeper *sleeper_of(struct off_cpu *off_cpu, struct thread *thread)
{
    struct sleeper *sleeper = id_map_get(&off_cpu->threads, thread->tid);
    if (!sleeper) {
        sleeper = NEW(struct sleeper);
        sleeper->tid = thread->tid;
        sleeper->track = machine_track(off_cpu->sampling->machine, thread);
        id_map_put(&off_cpu->threads, thread->tid, sleeper);
    }
    return sleeper;
}

static void store(struct off_cpu *off_cpu, const struct sleeper *sleeper, stack_id stack,
                  struct weight weight, uint64_t time, uint64_t duration)
{
    if (!weight.value || off_cpu->sampling->is_paused)
        return;
    if (weight.metric == off_cpu->ready)
        off_cpu->sampling->ready_time += (uint64_t)weight.value;
    profile_add(off_cpu->sampling->machine->profile, &(struct fact){.kind = FACT_SAMPLE,
                                                                    .track = sleeper->track,
                                                                    .time = time,
                                                                    .duration = duration,
                                                                    .stack = stack,
                                                                    .weights = &weight,
                                                                    .weight_count = 1});
}

static void empty_pool(struct off_cpu *off_cpu, const struct sleeper *sleeper, struct pool *pool,
                       uint64_t time)
{
    if (!pool->waiting && !pool->ready)
        return;
    struct profile *profile = off_cpu->sampling->machine->profile;
    stack_id stack = pool->last_stack
                         ? pool->last_stack
                         : profile_stack(profile, 0, profile_marker(profile, MARKER_UNSAMPLED));
    store(off_cpu, sleeper, stack, (struct weight){off_cpu->waiting, pool->waiting}, time, 0);
    store(off_cpu, sleeper, stack, (struct weight){off_cpu->ready, pool->ready}, time, 0);
    pool->waiting = pool->ready = 0;
}

static struct pool *pool_for(struct sleeper *sleeper, uint64_t now)
{
    if (sleeper->absence.is_preempted)
        return &sleeper->pools[PREEMPTED_CLASS];
    size_t class = 0;
    for (uint64_t limit = SHORTEST_CLASS;
         class + 1 < WAIT_CLASSES && now - sleeper->absence.start >= limit; limit *= 8)
        class ++;
    return &sleeper->pools[class];
}

static bool has_stack_at(struct sleeper *sleeper, uint64_t now)
{
    const struct inspection *inspection = &sleeper->inspection;
    if (!sleeper->absence.stack && sleeper->absence.start <= inspection->start &&
        inspection->end <= now)
        sleeper->absence.stack = inspection->stack;
    return sleeper->absence.stack;
}

// Stores, or else pools, the part of the present absence that lies before `now`.
static void account(struct off_cpu *off_cpu, struct sleeper *sleeper, uint64_t now)
{
    struct absence *absence = &sleeper->absence;
    uint64_t from = absence->stored_until;
    if (now <= from)
        return;
    uint64_t woken = absence->woken_at ? MIN(MAX(absence->woken_at, from), now) : now;
    int64_t waiting = (int64_t)(woken - from), ready = (int64_t)(now - woken);
    absence->stored_until = now;
    struct pool *pool = pool_for(sleeper, now);
    if (!has_stack_at(sleeper, now)) {
        pool->waiting += waiting;
        pool->ready += ready;
        return;
    }
    pool->last_stack = absence->stack;
    empty_pool(off_cpu, sleeper, pool, from);
    store(off_cpu, sleeper, absence->stack, (struct weight){off_cpu->waiting, waiting}, from,
          waiting);
    store(off_cpu, sleeper, absence->stack, (struct weight){off_cpu->ready, ready}, woken, ready);
}

void off_cpu_note_running(struct off_cpu *off_cpu, struct thread *thread, stack_id stack,
                          uint64_t time)
{
    if (thread->exit_time)
        return;
    struct sleeper *sleeper = sleeper_of(off_cpu, thread);
    sleeper->pools[PREEMPTED_CLASS].last_stack = stack;
    empty_pool(off_cpu, sleeper, &sleeper->pools[PREEMPTED_CLASS], time);
}

void off_cpu_note_leaving(struct off_cpu *off_cpu, struct thread *thread, stack_id stack)
{
    if (!thread->exit_time)
        sleeper_of(off_cpu, thread)->leaving_stack = stack;
}

void off_cpu_leave(struct off_cpu *off_cpu, struct thread *thread, uint64_t time, bool is_preempted)
{
    if (thread->exit_time)
        return;
    struct sleeper *sleeper = sleeper_of(off_cpu, thread);
    off_cpu->absence_count++;
    sleeper->is_absent = true;
    sleeper->absence = (struct absence){time, time, is_preempted ? time : 0, is_preempted,
                                        .stack = sleeper->leaving_stack};
    sleeper->leaving_stack = 0;
    if (!is_preempted && !sleeper->absence.stack && !sleeper->is_listed) {
        sleeper->is_listed = true;
        vector_push(&off_cpu->to_inspect, thread->tid);
    }
}

static struct sleeper *find_absent(const struct off_cpu *off_cpu, pid_t tid)
{
    struct sleeper *sleeper = id_map_get(&off_cpu->threads, tid);
    return sleeper && sleeper->is_absent ? sleeper : NULL;
}

bool off_cpu_is_waiting(const struct off_cpu *off_cpu, pid_t tid)
{
    const struct sleeper *sleeper = find_absent(off_cpu, tid);
    return sleeper && !sleeper->absence.is_preempted;
}

void off_cpu_wake(struct off_cpu *off_cpu, pid_t tid, uint64_t time)
{
    struct sleeper *sleeper = find_absent(off_cpu, tid);
    if (sleeper && !sleeper->absence.woken_at)
        sleeper->absence.woken_at = time;
}

void off_cpu_note_waker(struct off_cpu *off_cpu, pid_t tid, track_id track, stack_id stack)
{
    struct sleeper *sleeper = find_absent(off_cpu, tid);
    if (sleeper) {
        sleeper->absence.waker_track = track;
        sleeper->absence.waker_stack = stack;
    }
}

static void store_wake_up(struct off_cpu *off_cpu, struct sleeper *sleeper, uint64_t now)
{
    const struct absence *absence = &sleeper->absence;
    struct profile *profile = off_cpu->sampling->machine->profile;
    if (!absence->waker_stack || !absence->woken_at || off_cpu->sampling->is_paused)
        return;
    struct weight weight = {off_cpu->waiting, (int64_t)(absence->woken_at - absence->start)};
    profile_add(profile, &(struct fact){.kind = FACT_LINK,
                                        .name = profile_string(profile, "wake-up"),
                                        .time = absence->woken_at,
                                        .duration = now - MIN(absence->woken_at, now),
                                        .track = absence->waker_track,
                                        .stack = absence->waker_stack,
                                        .peer_track = sleeper->track,
                                        .peer_stack = pool_for(sleeper, now)->last_stack,
                                        .weights = &weight,
                                        .weight_count = 1});
}

void off_cpu_return(struct off_cpu *off_cpu, pid_t tid, uint64_t time)
{
    struct sleeper *sleeper = find_absent(off_cpu, tid);
    if (!sleeper)
        return;
    account(off_cpu, sleeper, time);
    store_wake_up(off_cpu, sleeper, time);
    sleeper->is_absent = false;
}

static void settle(struct off_cpu *off_cpu, struct sleeper *sleeper, uint64_t time)
{
    if (sleeper->is_absent)
        account(off_cpu, sleeper, time);
    for (size_t i = 0; i < ARRAY_LENGTH(sleeper->pools); i++)
        empty_pool(off_cpu, sleeper, &sleeper->pools[i], time);
}

void off_cpu_forget(struct off_cpu *off_cpu, pid_t tid, uint64_t time)
{
    if (off_cpu->is_polled)
        off_cpu_return(off_cpu, tid, time);
    AUTO_FREE struct sleeper *sleeper = id_map_remove(&off_cpu->threads, tid);
    if (sleeper) {
        sleeper->is_absent = false;
        settle(off_cpu, sleeper, time);
    }
}

void off_cpu_doubt(struct off_cpu *off_cpu)
{
    ID_MAP_FOR_EACH (entry, &off_cpu->threads) {
        struct sleeper *sleeper = entry->object;
        // One that sleeps on has no later switch to show it, so ask the kernel.
        sleeper->is_absent = sleeper->is_absent &&
                             sleeper->absence.stored_until > sleeper->absence.start &&
                             procfs_is_asleep(sleeper->tid);
    }
}

void off_cpu_settle(struct off_cpu *off_cpu, uint64_t time)
{
    ID_MAP_FOR_EACH (entry, &off_cpu->threads)
        settle(off_cpu, entry->object, time);
}

// So that a recording that is read early, or cut short, has the long waits too.
static void checkpoint(struct off_cpu *off_cpu, uint64_t time)
{
    off_cpu->next_checkpoint = time + CHECKPOINT_INTERVAL;
    ID_MAP_FOR_EACH (entry, &off_cpu->threads) {
        struct sleeper *sleeper = entry->object;
        if (sleeper->is_absent && sleeper->absence.start + CHECKPOINT_INTERVAL / 4 < time &&
            has_stack_at(sleeper, time))
            account(off_cpu, sleeper, time);
        for (size_t i = 0; i < ARRAY_LENGTH(sleeper->pools); i++)
            if (sleeper->pools[i].last_stack)
                empty_pool(off_cpu, sleeper, &sleeper->pools[i], time);
    }
}

static void inspect(struct off_cpu *off_cpu, struct sleeper *sleeper)
{
    struct machine *machine = off_cpu->sampling->machine;
    struct thread *thread = machine_find_thread(machine, sleeper->tid);
    sleeper->inspection.start = clock_now();
    sleeper->inspection.stack = thread ? waiting_stack_read(machine, thread) : 0;
    if (thread && !sleeper->inspection.stack && (errno == EPERM || errno == EACCES) &&
        procfs_is_alive(sleeper->tid))
        profile_add_note(machine->profile, "sonde may not look at the stacks of waiting threads",
                         "run sonde with sudo, or let it start the program");
    sleeper->inspection.end = clock_now();
}

bool off_cpu_inspect(struct off_cpu *off_cpu, uint64_t time)
{
    if (time >= off_cpu->next_checkpoint)
        checkpoint(off_cpu, time);
    uint64_t deadline = clock_now() + INSPECTION_BUDGET;
    bool is_wanted = off_cpu->to_inspect.count;
    size_t done = 0;
    while (done < off_cpu->to_inspect.count && clock_now() < deadline) {
        struct sleeper *sleeper = id_map_get(&off_cpu->threads, off_cpu->to_inspect.items[done++]);
        if (!sleeper)
            continue;
        sleeper->is_listed = false;
        if (sleeper->is_absent && !sleeper->absence.is_preempted && !has_stack_at(sleeper, time))
            inspect(off_cpu, sleeper);
    }
    if (done) {
        off_cpu->to_inspect.count -= done;
        memmove(off_cpu->to_inspect.items, off_cpu->to_inspect.items + done,
                off_cpu->to_inspect.count * sizeof *off_cpu->to_inspect.items);
    }
    return is_wanted;
}
