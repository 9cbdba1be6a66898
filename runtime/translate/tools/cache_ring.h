// A thread's end of the ring that carries its trace to the simulator.
#pragma once

#include "translate/thread.h"
#include "wire/accesses.h"

#define FETCH_FILTER_SETS 64

struct trace_writer {
    uint64_t *access; // the word that ends the trace
    struct traced_block *block;
    struct trace_ring *ring;
    uint64_t program; // whose ring it is
    struct {
        uint64_t source, destination, count, accumulator;
    } string;                                 // the registers of a string instruction
    uint64_t saved[2];                        // two registers, while fetches are traced
    uint32_t latest_lines[FETCH_FILTER_SETS]; // of code, by set
};

#define WRITER_FIELD(field) IN_THREAD(TOOL_STATE(TOOL_CACHE) + offsetof(struct trace_writer, field))

static inline struct trace_writer *writer_of(struct thread *thread)
{
    return (struct trace_writer *)thread->tool_state[TOOL_CACHE];
}

void ring_attach(const struct trace_settings *settings);
void ring_start_thread(struct thread *thread);
// If the chunk is full, hands it over and waits until there is another.
void ring_make_room(struct trace_writer *writer);
