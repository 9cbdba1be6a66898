#include "collect/heap/stream.h"

void heap_stream_close(struct heap_stream *stream)
{
    stream->chunk->count = stream->chunk->next = 0;
    stream->memory->states[stream->chunk - stream->memory->chunks] = HEAP_CHUNK_FREE;
}

bool heap_stream_refill(struct heap_stream *stream)
{
    for (;;) {
        // In this order: a chunk that has a successor has its last count.
        uint32_t successor = stream->chunk->next, count = stream->chunk->count;
        stream->end = stream->chunk->events + MIN(count, HEAP_CHUNK_EVENTS);
        if (stream->next < stream->end)
            return true;
        if (!successor || successor > HEAP_CHUNKS)
            return false;
        heap_stream_close(stream);
        stream->memory->backlog--;
        *stream = heap_stream_open(stream->memory, successor - 1);
    }
}

struct bytes heap_stream_take_text(struct heap_stream *stream, size_t size)
{
    size_t room = (stream->end - stream->next) * sizeof *stream->next;
    struct bytes text = {(const uint8_t *)stream->next, MIN(size, room)};
    stream->next += heap_events_for_text(text.size);
    return text;
}
