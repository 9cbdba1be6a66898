// One run of a program in one process: applies its threads' events, in order, to its accounts.
#pragma once

#include "collect/heap/accounts.h"
#include "collect/heap/stream.h"
#include "collect/sample/sampler.h"

struct heap_thread {
    struct heap_stream stream;
    pid_t tid;
    track_id track;
    VECTOR(struct heap_node {
        stack_id stack;
        uint32_t site; // plus one; 0 until it is needed
    }) nodes;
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
