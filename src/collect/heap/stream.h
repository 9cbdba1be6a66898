// The recorder's end of one thread's events. It trusts nothing there: a target may write anywhere.
#pragma once

#include "wire/heap.h"

struct heap_stream {
    struct heap_memory *memory;
    struct heap_chunk *chunk;
    const struct heap_event *next, *end; // those in the chunk that are known to be whole
};

static inline struct heap_stream heap_stream_open(struct heap_memory *memory, size_t first_chunk)
{
    struct heap_chunk *chunk = &memory->chunks[first_chunk];
    memory->states[first_chunk] = HEAP_CHUNK_TAKEN;
    return (struct heap_stream){memory, chunk, chunk->events, chunk->events};
}

// For one whose writer has ended, once it has been read.
void heap_stream_close(struct heap_stream *stream);

// Looks for more, and hands back the chunks that have been read. False if there is none yet.
bool heap_stream_refill(struct heap_stream *stream);

static inline bool heap_stream_has_event(struct heap_stream *stream)
{
    return LIKELY(stream->next < stream->end) || heap_stream_refill(stream);
}

// The text that follows the event just taken.
struct bytes heap_stream_take_text(struct heap_stream *stream, size_t size);
