// The memory that the calls runtime shares with the recorder: the call tree of every thread, and
// for a trace a ring of events for each. The counts are made in place, so a crash loses none.
//
// After the header come `struct call_path`s, as many `struct path_origin`s, and the rings.
#pragma once

#include "wire/segment.h"

#define CALLS_LIBRARY "libsonde-calls.so"
#define CALLS_VARIABLE "SONDE_CALLS"

// A call path of one thread. The recorder reads only the count.
struct call_path {
    _Alignas(64) uint64_t count;
    uint64_t slot;     // where the return address of its latest call lies
    uint64_t hook;     // the address that the hook returns to; without one, the function's start
    uint64_t function; // what its exit hook will call it
    struct call_path *caller;
    // One callee leads to the others: they form a binary trie over the bits of their `hook`.
    struct call_path *callees, *siblings[2];
};

enum path_kind {
    PATH_UNWRITTEN,
    PATH_THREAD,
    PATH_TRUNCATED,
    PATH_CALL,    // of a function with a hook of -pg, or with none
    PATH_PAIRED,  // with an entry hook and an exit hook
    PATH_INLINED, // likewise, but inlined into its caller
    PATH_HANDLER, // no call: an exception was caught in a frame with inlined calls
};

// What a path stands for. Only `gate` changes once `kind` is set.
struct path_origin {
    // The hooks count on during a pause. This holds, above the bit GATE_IS_SHUT, the calls that are
    // kept if that is set, and else those that are not.
    _Atomic uint64_t gate;
    _Atomic uint32_t kind;
    uint32_t caller; // the index of an earlier path
    union {
        struct {
            // In the code that runs, and in the function that its hook names. They differ for
            // inlined calls, and for the copies that a compiler specialises.
            struct code_address {
                uint32_t mapping; // the offset of its line in `mappings`; 0 if it has none
                uint32_t offset;  // from the start of that mapping
            } code, named;
        };
        struct {
            int32_t pid, tid;
            uint64_t time;
            char name[16];
        };
    };
};

#define GATE_IS_SHUT 1

#define MAPPINGS_SIZE (32 * MIB)
// Once the limit of paths is reached, so many more are left for pairs of caller and callee.
#define SPARE_PATHS (1U << 19)
#define MAX_PATH_LIMIT 100000000

// An event is, from the top: the low bits of the clock, the index of a path, whether that is
// entered or left, and the lap. A cell with the lap of the time before has not been written yet.
#define EVENT_TICK_BITS 35
#define EVENT_PATH_BITS 27
#define EVENT_IS_ENTRY 2
#define EVENT_LAP 1
#define RING_EVENTS (1U << 18)
#define RING_COUNT 1024

enum ring_state {
    RING_FREE,
    RING_CLAIMED,
    RING_OPEN,
};

struct call_ring {
    _Atomic uint64_t tail; // how many events were read, from all of its threads
    _Atomic uint32_t state;
    uint32_t thread; // the index of its path
};

struct call_board {
    struct shared_segment segment;
    uint32_t path_limit;
    bool traces, uses_tsc;

    atomic_bool is_paused, lacks_tables, met_sandbox;
    _Atomic uint32_t path_count, mappings_size, rings_used;
    _Atomic uint64_t lost_calls, lost_spans, waited; // the last in ns
    struct call_ring rings[RING_COUNT];
    char mappings[MAPPINGS_SIZE]; // lines of /proc/PID/maps, each with a NUL
    struct call_path paths[];
};

static inline size_t board_capacity(uint32_t path_limit)
{
    return (size_t)path_limit + SPARE_PATHS;
}

static inline size_t board_size(uint32_t path_limit, bool traces)
{
    return sizeof(struct call_board) +
           board_capacity(path_limit) * (sizeof(struct call_path) + sizeof(struct path_origin)) +
           (traces ? sizeof(uint64_t) * RING_EVENTS * RING_COUNT : 0);
}

static inline struct path_origin *board_origins(struct call_board *board, uint32_t path_limit)
{
    return (struct path_origin *)(board->paths + board_capacity(path_limit));
}

// For the recorder and for the program, whose pauses so take effect at the very call.
static inline void board_set_paused(struct call_board *board, uint32_t path_limit, bool is_paused)
{
    if (atomic_exchange(&board->is_paused, is_paused) == is_paused)
        return;
    struct path_origin *origins = board_origins(board, path_limit);
    size_t path_count = board->path_count;
    for (size_t i = 0; i < MIN(path_count, board_capacity(path_limit)); i++) {
        uint64_t gate = origins[i].gate;
        uint64_t count = __atomic_load_n(&board->paths[i].count, __ATOMIC_RELAXED);
        if ((gate & GATE_IS_SHUT) != is_paused)
            atomic_store_explicit(&origins[i].gate, (count - gate / 2) * 2 + is_paused,
                                  memory_order_release);
    }
}

// Without those in pauses; 0 if one has just begun.
static inline uint64_t board_calls(struct call_board *board, uint32_t path_limit, size_t index)
{
    const _Atomic uint64_t *gate = &board_origins(board, path_limit)[index].gate;
    uint64_t seen = *gate, count = __atomic_load_n(&board->paths[index].count, __ATOMIC_ACQUIRE);
    return seen & GATE_IS_SHUT ? seen / 2 : seen == *gate ? count - seen / 2 : 0;
}

static inline uint64_t *board_events(struct call_board *board, uint32_t path_limit, size_t ring)
{
    return (uint64_t *)(board_origins(board, path_limit) + board_capacity(path_limit)) +
           ring * RING_EVENTS;
}

static inline uint64_t ring_lap(uint64_t position)
{
    return ~(position / RING_EVENTS) & EVENT_LAP;
}
