// Writes one stream of events. Only one thread at a time uses a journal.
#pragma once

#include "wire/heap.h"

#define JOURNAL_LEAD 512 // bytes

struct journal {
    struct heap_memory *memory;
    struct heap_chunk *chunk; // NULL until it is open
    uint32_t count;           // of events in the chunk
    const atomic_bool *needs_stamps;
};

// False if there are too many streams.
bool journal_open(struct journal *journal, struct heap_memory *memory,
                  const struct heap_origin *origin, const atomic_bool *needs_stamps);
// Moves on to a new chunk, waiting for the recorder if that is behind. False if it is gone.
bool journal_turn_page(struct journal *journal);

// Hands over an event for which there is room, with the text that is in place after it.
static inline void journal_publish(struct journal *journal, enum heap_event_kind kind,
                                   uint64_t address, uint64_t size, uint32_t node)
{
    bool is_stamped = atomic_load_explicit(journal->needs_stamps, memory_order_acquire);
    struct heap_chunk *chunk = journal->chunk;
    // The recorder's CPU has read these lines, and a store that waits for one holds up all others.
    __builtin_prefetch((const char *)&chunk->events[journal->count] + JOURNAL_LEAD, 1);
    chunk->events[journal->count] =
        heap_event(is_stamped ? heap_stamp(journal->memory) : 0, kind, address, size, node);
    journal->count += 1 + (kind >= HEAP_THREAD ? heap_events_for_text(size) : 0);
    atomic_store_explicit(&chunk->count, journal->count, memory_order_release);
}

static inline void journal_write(struct journal *journal, enum heap_event_kind kind,
                                 uint64_t address, uint64_t size, uint32_t node)
{
    if (LIKELY(journal->count < HEAP_CHUNK_EVENTS) || journal_turn_page(journal))
        journal_publish(journal, kind, address, size, node);
}

void journal_write_text(struct journal *journal, enum heap_event_kind kind, uint64_t address,
                        const void *text, size_t size);
// Says which thread is calling.
void journal_write_thread(struct journal *journal);
void journal_write_maps(struct journal *journal);
