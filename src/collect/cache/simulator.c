#include "collect/cache/simulator.h"

#include <errno.h>
#include <linux/futex.h>
#include <signal.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "base/id_map.h"
#include "base/worker.h"
#include "collect/cache/core.h"
#include "collect/preload.h"

#define SWEEP_INTERVAL (20 * MILLISECOND)

struct program {
    uint64_t number;
    size_t cores;
    struct cache last_level;
};

// What the simulator knows of a ring.
struct reader {
    struct program *program; // NULL until it has read something
    struct core core;
    uint32_t emptied;
};

struct simulator {
    struct cache_geometry geometry;
    struct preload shared;
    struct trace_area *area;
    struct worker worker;
    atomic_bool is_stopping;
    struct reader *readers; // by ring
    struct id_map programs;
    struct ledger ledger;
};

static void wake(_Atomic uint32_t *futex)
{
    if (*futex && atomic_exchange(futex, 0))
        syscall(SYS_futex, futex, FUTEX_WAKE, 1);
}

static void open_reader(struct simulator *simulator, struct reader *reader, uint64_t number)
{
    const struct cache_geometry *geometry = &simulator->geometry;
    struct program *program = id_map_get(&simulator->programs, number);
    if (!program) {
        program = NEW(struct program);
        program->number = number;
        cache_init(&program->last_level, &geometry->levels[LEVEL_LL], 1, geometry->line_size);
        id_map_put(&simulator->programs, number, program);
    }
    program->cores++;
    reader->program = program;
    core_init(&reader->core, geometry, &program->last_level, &simulator->ledger);
}

static void close_reader(struct simulator *simulator, struct reader *reader)
{
    struct program *program = reader->program;
    core_deinit(&reader->core);
    *reader = (struct reader){0};
    if (--program->cores)
        return;
    id_map_remove(&simulator->programs, program->number);
    cache_deinit(&program->last_level);
    free(program);
}

static void run_chunk(struct simulator *simulator, uint32_t index)
{
    struct reader *reader = &simulator->readers[index];
    if (!reader->program)
        open_reader(simulator, reader, simulator->area->rings[index].program);
    core_run(&reader->core, &simulator->area->chunks[index][reader->emptied++ % RING_CHUNKS]);
}

static uint32_t backlog(const struct simulator *simulator, uint32_t index)
{
    const struct trace_ring *ring = &simulator->area->rings[index];
    uint32_t count =
        ring->state == RING_OPEN ? ring->filled - simulator->readers[index].emptied : 0;
    return MIN(count, RING_CHUNKS);
}

static uint32_t ring_count(const struct simulator *simulator)
{
    uint32_t count = simulator->area->ring_count;
    return MIN(count, MAX_RINGS);
}

// A few chunks of each ring. A thread that waits is woken once it has room for
// many.
static bool run_round(struct simulator *simulator)
{
    bool has_worked = false;
    for (uint32_t index = 0; index < ring_count(simulator); index++) {
        struct trace_ring *ring = &simulator->area->rings[index];
        for (int i = 0; i < RING_CHUNKS / 4 && backlog(simulator, index); i++) {
            run_chunk(simulator, index);
            ring->emptied = simulator->readers[index].emptied;
            if (ring->is_waiting && backlog(simulator, index) <= RING_CHUNKS / 2)
                wake(&ring->is_waiting);
            has_worked = true;
        }
    }
    return has_worked;
}

// With the chunk that was being filled.
static void drain_ring(struct simulator *simulator, uint32_t index)
{
    for (uint32_t left = backlog(simulator, index) + 1; left; left--)
        run_chunk(simulator, index);
}

// The rings of one process are drained before any is closed, which might free
// its last level.
static void retire_rings(struct simulator *simulator, bool of_the_living)
{
    struct trace_area *area = simulator->area;
    AUTO_VECTOR(uint32_t) retired = {0};
    for (uint32_t index = 0; index < ring_count(simulator); index++) {
        const struct trace_ring *ring = &area->rings[index];
        if (ring->state == RING_OPEN &&
            (of_the_living || (ring->pid > 0 && kill(ring->pid, 0) && errno == ESRCH))) {
            drain_ring(simulator, index);
            vector_push(&retired, index);
        }
    }
    FOR_EACH (index, &retired) {
        close_reader(simulator, &simulator->readers[*index]);
        if (!of_the_living)
            area->rings[*index].state = RING_FREE;
    }
}

// Being idle is announced before the last look, so that no chunk arrives unnoticed.
static void rest(struct simulator *simulator)
{
    struct timespec patience = clock_timespec(SWEEP_INTERVAL);
    simulator->area->is_idle = true;
    if (!run_round(simulator) && !simulator->is_stopping)
        syscall(SYS_futex, &simulator->area->is_idle, FUTEX_WAIT, true, &patience);
    simulator->area->is_idle = false;
}

static void simulate(void *context)
{
    struct simulator *simulator = context;
    for (uint64_t swept = clock_now(); !simulator->is_stopping;) {
        if (!run_round(simulator))
            rest(simulator);
        if (clock_now() - swept >= SWEEP_INTERVAL + ring_count(simulator) * 50 * MICROSECOND) {
            retire_rings(simulator, false);
            swept = clock_now();
        }
    }
}

struct error *simulator_create(const struct cache_geometry *geometry,
                               struct trace_settings *settings, struct simulator **created)
{
    struct simulator *simulator = *created = NEW(struct simulator);
    simulator->geometry = *geometry;
    simulator->readers = NEW_ARRAY(struct reader, MAX_RINGS);
    *settings = (struct trace_settings){.line_size = geometry->line_size,
                                        .instruction_sets = geometry->levels[LEVEL_L1I].size /
                                                            geometry->levels[LEVEL_L1I].ways /
                                                            geometry->line_size};
    TRY(preload_share(&simulator->shared, sizeof *simulator->area, &settings->segment));
    simulator->area = (void *)simulator->shared.segment;
    TRY(worker_start(&simulator->worker, simulate, simulator, SECOND));
    worker_wake(&simulator->worker);
    return NULL;
}

const struct ledger *simulator_finish(struct simulator *simulator)
{
    if (simulator->area && !atomic_exchange(&simulator->is_stopping, true)) {
        wake(&simulator->area->is_idle);
        worker_stop(&simulator->worker);
        retire_rings(simulator, true);
    }
    return &simulator->ledger;
}

void simulator_destroy(struct simulator *simulator)
{
    if (!simulator)
        return;
    simulator_finish(simulator);
    preload_deinit(&simulator->shared);
    table_deinit(&simulator->ledger.rows);
    id_map_deinit(&simulator->programs);
    free(simulator->readers);
    free(simulator);
}
