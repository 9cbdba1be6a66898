#include "translate/tools/cache_ring.h"

#include <linux/futex.h>
#include <linux/sched.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "system_call.h"

#define area ((struct trace_area *)TRACE_ADDRESS)
#define PATIENCE (100 * MILLISECOND)
#define TRIES_FOR_A_RING 20

// Of this address space.
static struct {
    int32_t pid;
    uint64_t number;
} program;

void ring_attach(const struct trace_settings *settings)
{
    if (system_call(SYS_shmat, settings->segment, area) != TRACE_ADDRESS)
        fail("cannot attach the memory that carries accesses to the simulator");
    system_call(SYS_madvise, area, sizeof *area, MADV_DONTDUMP);
}

static bool shares_pid_namespace(void)
{
    struct stat status = {0};
    return system_call(SYS_stat, "/proc/self/ns/pid", &status) == 0 &&
           status.st_ino == area->segment.pid_namespace;
}

static void wake_simulator(void)
{
    if (area->is_idle && atomic_exchange(&area->is_idle, 0))
        system_call(SYS_futex, &area->is_idle, FUTEX_WAKE, 1);
}

// The simulator frees the rings of processes that have ended, so waiting may help.
static struct trace_ring *claim_ring(void)
{
    for (int tries = 0; tries < TRIES_FOR_A_RING; tries++) {
        for (uint32_t i = 0; i < MAX_RINGS; i++) {
            uint32_t state = RING_FREE;
            if (!atomic_compare_exchange_strong(&area->rings[i].state, &state, RING_CLAIMED))
                continue;
            for (uint32_t count = area->ring_count; count <= i;)
                atomic_compare_exchange_weak(&area->ring_count, &count, i + 1);
            return &area->rings[i];
        }
        struct timespec pause = clock_timespec(PATIENCE);
        system_call(SYS_nanosleep, &pause);
    }
    fail("--cache follows at most 4096 threads at once");
}

static void begin_chunk(struct trace_writer *writer, uint32_t number)
{
    struct trace_chunk *chunk = &area->chunks[writer->ring - area->rings][number % RING_CHUNKS];
    writer->access = chunk->accesses;
    writer->block = chunk->blocks;
    *writer->access = writer->block->path = 0;
}

void ring_start_thread(struct thread *thread)
{
    struct trace_writer *writer = writer_of(thread);
    if (!(thread->clone_flags & CLONE_VM)) {
        program.number = ++area->program_count;
        program.pid = shares_pid_namespace() ? (int32_t)system_call(SYS_getpid) : 0;
    }
    if (writer->program == program.number)
        return;
    struct trace_ring *ring = claim_ring();
    *writer = (struct trace_writer){.ring = ring, .program = program.number};
    ring->pid = program.pid;
    ring->program = program.number;
    ring->filled = ring->emptied = 0;
    begin_chunk(writer, 0);
    ring->state = RING_OPEN;
}

// The first word of a robust mutex is its futex.
static bool has_simulator(void)
{
    return !area->segment.is_closed &&
           !(*(volatile uint32_t *)&area->segment.recorder & FUTEX_OWNER_DIED);
}

void ring_make_room(struct trace_writer *writer)
{
    if ((uintptr_t)writer->access % LIST_SIZE < LIST_FULL_SIZE &&
        (uintptr_t)writer->block % LIST_SIZE < LIST_FULL_SIZE)
        return;
    struct trace_ring *ring = writer->ring;
    uint32_t next = ring->filled + 1;
    *writer->access = ACCESS_END; // a block that a signal cut short may have written there
    while (next - ring->emptied >= RING_CHUNKS) {
        if (!has_simulator()) {
            begin_chunk(writer, next - 1);
            return;
        }
        struct timespec patience = clock_timespec(PATIENCE);
        ring->is_waiting = true;
        wake_simulator();
        if (next - ring->emptied >= RING_CHUNKS)
            system_call(SYS_futex, &ring->is_waiting, FUTEX_WAIT, true, &patience);
    }
    begin_chunk(writer, next);
    ring->filled = next;
    if (next - ring->emptied >= RING_CHUNKS / 4)
        wake_simulator();
}
