// The kernel's buffers, and their records merged in time order.
//
// Each CPU has its own. Task events (mappings, forks) have one to themselves, so that a flood of
// samples cannot push them out, and so that each wakes sonde while its file is still there.
#pragma once

#include "collect/procfs.h"
#include "perf/record.h"

// Every event must have these, so that any record's event and time can be found.
#define RING_SAMPLE_TYPE                                                                           \
    (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)

enum ring_role {
    RING_SAMPLES,
    RING_TASKS,
    RING_EXTRAS, // for stacks that may be lost with no harm; only on request
};

struct ring {
    int fd, cpu;
    enum ring_role role;
    struct perf_event_mmap_page *control;
    const uint8_t *data;
    size_t size;
    uint64_t tail, head;
    uint64_t due;       // the round must read up to here
    uint64_t next_time; // of the record at `tail`
};

static inline bool ring_is_nearly_full(const struct ring *ring)
{
    return ring->head - ring->tail + 2 * (size_t)RECORD_MAX_SIZE > ring->size;
}

struct rings {
    VECTOR_FIELDS(struct ring);
    int any_ready, samples_ready; // readable when any ring is, and when one of samples is
    bool with_extras;
    bool is_shrunk;             // by the limit on locked memory
    VECTOR(struct ring *) heap; // those with records, the earliest first
    size_t unfinished;          // how many have not reached `due`
    struct buffer unwrapped;
};

// `size` is what each CPU's ring of samples should have; it gets less if it must.
MUST_USE struct error *rings_init(struct rings *rings, const struct numbers *cpus, size_t size,
                                  bool with_extras);
void rings_deinit(struct rings *rings);

// What every event that writes to the rings must have.
void rings_prepare_event(struct perf_event_attr *attributes);

// The process that a sample or a mapping is of, without decoding it.
pid_t rings_peek_process(struct bytes record);

// Hands over every record that was there at the call, never before one that it depends on.
void rings_drain(struct rings *rings,
                 void (*take)(void *context, const struct ring *ring, struct bytes record),
                 void *context);
