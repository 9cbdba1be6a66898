// The memory that the calls runtime shares with the recorder: the call tree of every thread, and
// for a trace a ring of events for each. The counts are made in place, so a crash loses none.
//
// After the header come `struct call_path`s, as many `struct path_origin`s, and the rings.
#pragma once

#include "wire/segment.h"

#define CALLS_VARIABLE "SONDE_CALLS"

// A call path of one thread. The recorder reads only the count.
struct call_path {
    _Alignas(64) uint64_t count;
    uint64_t slot; // where the return address of its latest call lies
    uint64_t hook; // the address that the hook returns to; without one, the function's start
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
};

// What a path stands for. It never changes once `kind` is set.
struct path_origin {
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

    atomic_bool lacks_tables, met_sandbox;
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

static inline uint64_t *board_events(struct call_board *board, uint32_t path_limit, size_t ring)
{
    return (uint64_t *)(board_origins(board, path_limit) + board_capacity(path_limit)) +
           ring * RING_EVENTS;
}

static inline uint64_t ring_lap(uint64_t position)
{
    return ~(position / RING_EVENTS) & EVENT_LAP;
}
