// Reads one of BPF's ring buffers. libbpf's reader maps it twice over, and takes records for as
// long as they come; this one takes those of one moment, whose causes can then be gathered first.
#pragma once

#include "base/buffer.h"
#include "collect/probe/bpf/maps.h"

struct record_ring {
    struct ring_map map;
    uint64_t *read_position;
    const uint64_t *write_position; // its page is followed by the data
    uint64_t due;
    struct buffer unwrapped;
};

MUST_USE struct error *record_ring_init(struct record_ring *ring, struct ring_map map);
void record_ring_deinit(struct record_ring *ring);

// Fixes how far the next drain goes. Returns how many bytes that is.
size_t record_ring_mark(struct record_ring *ring);
void record_ring_drain(struct record_ring *ring, void (*take)(void *context, struct bytes record),
                       void *context);
