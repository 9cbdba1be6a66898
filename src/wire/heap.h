// The memory that the heap runtime shares with the recorder.
//
// Each thread writes a stream of events into a chain of chunks, and the recorder keeps all the
// accounts. An event is in shared memory before its call returns, so a crash loses nothing.
//
// A free is written before the allocator hears of it, and an allocation after the allocator has
// answered. So the stamps put a process's events in an order in which they really happened, and
// whatever caused an event is visible by the time of that event's stamp.
#pragma once

#include "wire/segment.h"

#define HEAP_LIBRARY "libsonde-heap.so"
#define HEAP_VARIABLE "SONDE_HEAP"

enum heap_event_kind {
    HEAP_ALLOCATE,
    HEAP_FREE,      // `size` is 0 if the thread passed over an allocation since it last wrote one
    HEAP_UNDO_FREE, // a realloc() has failed or, with `address` 0, an mremap()
    HEAP_MAP,
    HEAP_UNMAP,
    // From now on `node` is the frame at `address`, under the node `size` / 2. If `size` is odd,
    // the address is a return address. Node 0 is where the walk ended, for whatever reason.
    HEAP_FRAME,
    HEAP_SANDBOX, // the process is no longer recorded, since that could get it killed
    // The rest are followed by `size` bytes of text, in the place of further events.
    HEAP_THREAD,     // the stream is now that of the thread `address`, which has that name
    HEAP_MAPS,       // lines of /proc/PID/maps
    HEAP_STACK_PART, // of the thread's stack, from `address` bytes below its end
    // The walk for the next allocation was stuck at this heap_gap. With no text, neither that nor
    // the stack has changed since the last one.
    HEAP_GAP,
};

struct heap_gap {
    uint64_t pc, sp, fp, is_in_call;
    uint64_t stack_end;
};

#define HEAP_MIRROR_SIZE MIB // so much of a stack can be sent

#define HEAP_KIND_BITS 8
#define HEAP_NODE_BITS 20
#define HEAP_SIZE_BITS 44

// Compilers build bit-fields in memory piece by piece, which stalls the copy that follows.
struct heap_event {
    uint64_t stamp; // 0 while the process has only one stream
    uint64_t address_and_kind, size_and_node;
};

static inline struct heap_event heap_event(uint64_t stamp, enum heap_event_kind kind,
                                           uint64_t address, uint64_t size, uint32_t node)
{
    return (struct heap_event){stamp, address << HEAP_KIND_BITS | kind,
                               size << HEAP_NODE_BITS | node};
}

static inline enum heap_event_kind heap_event_kind(struct heap_event event)
{
    return event.address_and_kind % (1 << HEAP_KIND_BITS);
}

static inline uint64_t heap_event_address(struct heap_event event)
{
    return event.address_and_kind >> HEAP_KIND_BITS;
}

static inline uint64_t heap_event_size(struct heap_event event)
{
    return event.size_and_node >> HEAP_NODE_BITS;
}

static inline uint32_t heap_event_node(struct heap_event event)
{
    return event.size_and_node % (1 << HEAP_NODE_BITS);
}

static inline size_t heap_events_for_text(size_t size)
{
    return (size + sizeof(struct heap_event) - 1) / sizeof(struct heap_event);
}

// That a sampled block is recorded: see runtime/heap/picker.h. It counts as a byte more than its
// size.
static inline double heap_chance(uint64_t size, uint64_t sample_interval)
{
    double length = (double)(size + 1) / (double)sample_interval;
    double excess = MAX(length - 0.5, 0); // over the shortest gap
    return excess < 1 ? length - excess * excess / 2 : 1;
}

#define HEAP_NAME_SIZE 16
#define HEAP_CHUNK_EVENTS 680
#define HEAP_CHUNKS 16384
// Writers wait while the recorder has so many full chunks to read.
#define HEAP_BACKLOG 1024
// The rest of the chunks is kept for streams to go on in.
#define HEAP_MOST_STREAMS (HEAP_CHUNKS - 2 * HEAP_BACKLOG)

// One run of a program in one process: a fork and an exec both begin another.
struct heap_origin {
    uint32_t serial; // in the order of their starts
    int32_t pid;
    char name[HEAP_NAME_SIZE];
};

struct heap_chunk {
    _Atomic uint32_t count;
    _Atomic uint32_t next;     // the index, plus one, once the writer has moved on
    struct heap_origin origin; // in a stream's first chunk
    _Alignas(64) struct heap_event events[HEAP_CHUNK_EVENTS];
};

enum heap_chunk_state {
    HEAP_CHUNK_FREE,
    HEAP_CHUNK_TAKEN,
    HEAP_CHUNK_FIRST, // of a stream that the recorder has yet to find
};

struct heap_memory {
    struct shared_segment segment;
    uint64_t sample_interval; // in bytes; 0 for every allocation
    bool records_mappings;
    bool uses_cycle_counter;      // for stamps; it is so only where all CPUs agree on it
    atomic_int unhooked_programs; // that have a malloc() of their own
    atomic_int lost_threads;
    _Atomic uint32_t next_serial;
    _Alignas(64) atomic_int backlog;
    _Alignas(64) _Atomic uint64_t last_stamp; // without the cycle counter
    _Alignas(64) _Atomic uint8_t states[HEAP_CHUNKS];
    _Alignas(4 * KIB) struct heap_chunk chunks[HEAP_CHUNKS];
};

// It is later than all that the calling thread has seen.
static inline uint64_t heap_stamp(struct heap_memory *memory)
{
    if (!memory->uses_cycle_counter)
        return ++memory->last_stamp;
    __builtin_ia32_lfence();
    return __builtin_ia32_rdtsc();
}
