#include "collect/calls/trace.h"

#include "collect/procfs.h"

#define TICK_SHIFT (64 - EVENT_TICK_BITS)
// An event may be written after the clocks were compared, but not so much later.
#define MOST_TICKS_AHEAD ((int64_t)1 << (EVENT_TICK_BITS - 3))
// The writer learns of room after so many events.
#define BATCH (RING_EVENTS / 16)

struct traced_path {
    stack_id stack, caller; // `stack` is 0 until the path is met
    string_id name;
    // The time in which it was the innermost call since the last flush, and when that was.
    uint64_t elapsed, since, until;
};

void call_trace_deinit(struct call_trace *trace)
{
    FOR_EACH (lane, &trace->lanes)
        nest_deinit(&lane->nest);
    vector_deinit(&trace->lanes);
    vector_deinit(&trace->by_path);
    vector_deinit(&trace->with_time);
}

static bool learn_path(struct call_trace *trace, uint32_t index)
{
    const struct known_path *path = call_path_resolve(trace->paths, index);
    if (!path || !path->has_exit_hook)
        return false;
    struct called_functions *functions = &trace->paths->functions;
    trace->by_path.items[index] = (struct traced_path){
        path->stack, functions->machine->profile->stacks.items[path->stack].caller,
        called_function_name(functions, path->function)};
    return true;
}

static inline void pass_time(struct call_trace *trace, const struct nest *nest, uint64_t time)
{
    if (!nest->open.count || time <= nest->time)
        return;
    uint32_t index = vector_last(&nest->open)->key;
    struct traced_path *path = &trace->by_path.items[index];
    if (UNLIKELY(!path->elapsed)) {
        path->since = nest->time;
        vector_push(&trace->with_time, index);
    }
    path->elapsed += time - nest->time;
    path->until = time;
}

static void store_times(struct call_trace *trace)
{
    struct profile *profile = trace->paths->functions.machine->profile;
    FOR_EACH (index, &trace->with_time) {
        struct traced_path *path = &trace->by_path.items[*index];
        struct weight weight = {profile_metric(profile, "traced"), (int64_t)path->elapsed};
        profile_add(profile, &(struct fact){FACT_SAMPLE, trace->paths->known.items[*index].track,
                                            path->since, path->until - path->since, path->stack,
                                            .weight_count = 1, .weights = &weight});
        path->elapsed = 0;
    }
    trace->with_time.count = 0;
}

// Ends the calls that are not on this stack. So an exit that longjmp() has skipped, or an event
// that was dropped, is made up for by the next one.
static inline void return_to(const struct call_trace *trace, struct nest *nest, stack_id stack,
                             uint64_t time)
{
    while (nest->open.count) {
        stack_id open = trace->by_path.items[vector_last(&nest->open)->key].stack;
        if (open == stack)
            break;
        if (open > stack)
            nest_end(nest, time);
        else
            stack = nest->profile->stacks.items[stack].caller;
    }
}

static inline uint64_t time_of(const struct ticks *ticks, uint64_t event)
{
    uint64_t latest = (ticks->now.ticks + MOST_TICKS_AHEAD) << TICK_SHIFT;
    uint64_t age = (latest - (event >> TICK_SHIFT << TICK_SHIFT)) >> TICK_SHIFT;
    return ticks_time_ago(ticks, (int64_t)age - MOST_TICKS_AHEAD);
}

// Returns how many there were. It stops at a path that is newer than the last look.
static size_t read_batch(struct call_trace *trace, struct call_lane *lane, const uint64_t *events,
                         bool is_paused)
{
    const struct ticks ticks = trace->ticks;
    uint64_t position = lane->tail, lap = ring_lap(position);
    uint64_t end = position - position % BATCH + BATCH;
    for (; position < end; position++) {
        uint64_t event = __atomic_load_n(&events[position % RING_EVENTS], __ATOMIC_ACQUIRE);
        uint32_t index = event >> 2 & ((1U << EVENT_PATH_BITS) - 1);
        if ((event & EVENT_LAP) != lap || index >= trace->by_path.count)
            break;
        const struct traced_path *path = &trace->by_path.items[index];
        if (UNLIKELY(!path->stack) && !learn_path(trace, index))
            continue;
        // The clock may be too coarse for a call, which would then pass for an instant.
        uint64_t read = time_of(&ticks, event), time = MAX(read, lane->nest.time + 1);
        if (!is_paused)
            pass_time(trace, &lane->nest, time);
        lane->nest.time = time;
        return_to(trace, &lane->nest, path->caller, time);
        if (event & EVENT_IS_ENTRY)
            nest_begin(&lane->nest, time, path->name, 0, index);
    }
    size_t count = position - lane->tail;
    lane->tail = position;
    return count;
}

static void end_lane(struct call_trace *trace, struct call_lane *lane, uint64_t time)
{
    pass_time(trace, &lane->nest, time);
    while (lane->nest.open.count)
        nest_cut_off(&lane->nest, time);
    nest_flush(&lane->nest);
    lane->tid = 0;
}

static bool begin_lane(struct call_trace *trace, struct call_lane *lane,
                       const struct call_ring *ring)
{
    struct profile *profile = trace->paths->functions.machine->profile;
    const struct known_path *thread =
        ring->state == RING_OPEN ? call_path_resolve(trace->paths, ring->thread) : NULL;
    if (!thread)
        return false;
    lane->nest.profile = profile;
    lane->nest.track = thread->track;
    lane->nest.time = 0;
    lane->tid = (pid_t)profile->tracks.items[thread->track].number;
    return true;
}

// When the thread ended or ran another program, or 0 if it may still write.
static uint64_t end_of_writer(const struct machine *machine, const struct call_lane *lane)
{
    const struct thread *thread = machine_find_thread(machine, lane->tid);
    if (thread && lane->nest.time && thread->process->exec_time > lane->nest.time)
        return thread->process->exec_time;
    // Timers report a thread's end before its last destructors have run.
    if ((thread && !thread->exit_time) || procfs_is_alive(lane->tid))
        return 0;
    return thread ? thread->exit_time : clock_now();
}

static bool is_empty(const struct call_lane *lane, const uint64_t *events)
{
    uint64_t event = __atomic_load_n(&events[lane->tail % RING_EVENTS], __ATOMIC_ACQUIRE);
    return (event & EVENT_LAP) != ring_lap(lane->tail);
}

static size_t drain_ring(struct call_trace *trace, size_t index, bool is_paused)
{
    struct call_paths *paths = trace->paths;
    struct call_ring *ring = &paths->board->rings[index];
    struct call_lane *lane = &trace->lanes.items[index];
    if (!lane->tid && !begin_lane(trace, lane, ring))
        return 0;
    const uint64_t *events = board_events(paths->board, paths->limit, index);
    size_t sum = 0;
    for (size_t count = 1; count && sum < RING_EVENTS; sum += count) {
        count = read_batch(trace, lane, events, is_paused);
        atomic_store_explicit(&ring->tail, lane->tail, memory_order_release);
    }
    uint64_t end = end_of_writer(paths->functions.machine, lane);
    if (end && is_empty(lane, events)) {
        end_lane(trace, lane, end);
        ring->state = RING_FREE;
    }
    return sum;
}

size_t call_trace_drain(struct call_trace *trace, bool is_paused)
{
    size_t most = 0, ring_count = trace->paths->board->rings_used;
    vector_extend(&trace->lanes, MIN(ring_count, RING_COUNT));
    vector_extend(&trace->by_path, trace->paths->known.count);
    ticks_update(&trace->ticks);
    for (size_t i = 0; i < trace->lanes.count; i++) {
        size_t count = drain_ring(trace, i, is_paused);
        most = MAX(most, count);
    }
    return most;
}

void call_trace_flush(struct call_trace *trace)
{
    FOR_EACH (lane, &trace->lanes)
        nest_flush(&lane->nest);
    store_times(trace);
}

void call_trace_finish(struct call_trace *trace)
{
    FOR_EACH (lane, &trace->lanes)
        if (lane->tid)
            end_lane(trace, lane,
                     end_of_writer(trace->paths->functions.machine, lane) ?: clock_now());
    store_times(trace);
}
