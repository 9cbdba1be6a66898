#include "calls/trace.h"

#include "calls/paths.h"
#include "calls/process.h"
#include "system_call.h"
#include "wire/ticks.h"

#define PREFETCH_DISTANCE 512
#define NAP (100 * MICROSECOND)
// A recorder that does not read for so long is not waited for again, until it does.
#define PATIENCE (2 * SECOND)

bool is_tracing;
static bool uses_tsc;
static const struct call_board *traced_board;

struct writer {
    uint64_t *events;
    uint64_t position, limit; // there is room up to the limit
    struct call_ring *ring;
    bool has_given_up;
};

static _Thread_local volatile struct writer writer;

void trace_start(struct call_board *board)
{
    uses_tsc = board->uses_tsc;
    traced_board = board;
    is_tracing = board->traces;
}

void trace_forget_thread(void)
{
    writer = (struct writer){0};
}

static bool claim_ring(struct call_board *board)
{
    const struct call_path *thread = path_of_thread(board);
    for (uint32_t i = 0; thread && i < RING_COUNT; i++) {
        struct call_ring *ring = &board->rings[i];
        if (ring->state != RING_FREE ||
            !atomic_compare_exchange_strong(&ring->state, &(uint32_t){RING_FREE}, RING_CLAIMED))
            continue;
        for (uint32_t used = board->rings_used;
             used <= i && !atomic_compare_exchange_weak(&board->rings_used, &used, i + 1);)
            continue;
        ring->thread = (uint32_t)(thread - board->paths);
        ring->state = RING_OPEN;
        writer = (struct writer){board_events(board, board->path_limit, i), ring->tail, 0, ring};
        return true;
    }
    return false;
}

static bool find_room(struct call_board *board)
{
    if (!writer.ring && !claim_ring(board))
        return false;
    uint64_t tail = writer.ring->tail;
    writer.position = MAX(writer.position, tail);
    writer.limit = tail + RING_EVENTS;
    return writer.position < writer.limit;
}

static bool await_room(uint64_t flags)
{
    struct call_board *board = process_board();
    if (!board)
        return false;
    for (uint64_t waited = 0; !find_room(board); waited += NAP) {
        if (writer.has_given_up || waited >= PATIENCE) {
            writer.has_given_up = true;
            board->lost_spans += flags == EVENT_IS_ENTRY;
            return false;
        }
        struct timespec nap = clock_timespec(NAP);
        system_call(SYS_nanosleep, &nap);
        board->waited += NAP;
    }
    writer.has_given_up = false;
    return true;
}

// Without a lock: only this thread's signal handlers can come in between.
static inline bool replace(uint64_t *cell, uint64_t old, uint64_t new)
{
    bool is_replaced;
    __asm__ volatile("cmpxchg %3, %1" : "=@ccz"(is_replaced), "+m"(*cell), "+a"(old) : "r"(new));
    return is_replaced;
}

// False if the ring is full, or if a signal handler has used the cell.
static inline bool try_to_write(uint64_t event, uint64_t ticks)
{
    uint64_t position = writer.position;
    if (UNLIKELY(position >= writer.limit))
        return false;
    uint64_t *cell = &writer.events[position % RING_EVENTS];
    uint64_t old = __atomic_load_n(cell, __ATOMIC_RELAXED), lap = ring_lap(position);
    // The recorder's CPU has read these lines last.
    __asm__("prefetchw %c1(%0)" : : "r"(cell), "i"(PREFETCH_DISTANCE));
    bool is_written = (old & EVENT_LAP) != lap &&
                      replace(cell, old, ticks << (64 - EVENT_TICK_BITS) | event | lap);
    writer.position = position + 1;
    return is_written;
}

__attribute__((noinline)) static void write_slowly(uint64_t event)
{
    while (writer.position < writer.limit || await_room(event & EVENT_IS_ENTRY))
        if (try_to_write(event, ticks_read(uses_tsc)))
            return;
}

void trace_add(const struct call_path *path, uint64_t flags)
{
    // In a pause, an entry only ends the calls that it shows to be over.
    uint64_t event =
        (uint64_t)(path - traced_board->paths) << 2 | (traced_board->is_paused ? 0 : flags);
    if (UNLIKELY(!uses_tsc || !try_to_write(event, ticks_read(true))))
        write_slowly(event);
}
