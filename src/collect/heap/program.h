// One run of a program in one process: applies its threads' events, in order, to its accounts.
#pragma once

#include "collect/heap/accounts.h"
#include "collect/heap/gap.h"
#include "collect/heap/stream.h"
#include "collect/heap/tracks.h"
#include "collect/sample/sampler.h"

struct heap_thread {
    struct heap_stream stream;
    pid_t tid;
    track_id track;
    VECTOR(struct heap_node {
        stack_id stack;
        uint32_t depth; // how many frames lie under the one where the walk ended, or NOT_FOUND
        // Its site is that of this track and, after a gap, of these callers.
        track_id track;
        stack_id outer;
        uint32_t site; // plus one; 0 until it is needed
    }) nodes;
    struct heap_mirror mirror;
    stack_id outer; // for the next allocation, if its walk ended at a gap
    bool shares_track;
    uint64_t last_address;        // that it allocated, unless that has been freed
    struct heap_block last_freed; // or unmapped
    bool was_short_lived;
    bool is_active; // since the accounts were last written
};

struct heap_program {
    struct sampling *sampling;
    struct heap_origin origin;
    track_id track;
    VECTOR(struct heap_thread) threads;
    VECTOR(struct heap_thread *) queue;
    struct heap_tracks tracks;
    struct heap_accounts accounts;
    uint64_t next_map_reading;
    uint64_t next_write;
    bool has_begun, has_ended;
};

void heap_program_deinit(struct heap_program *program);

// Applies the events that are stamped no later than `until`, but only about `budget` of them.
// Returns how many.
size_t heap_program_advance(struct heap_program *program, uint64_t until, size_t budget);
// Adds to the profile what has changed.
void heap_program_write(struct heap_program *program, uint64_t time);
