#include "heap/journal.h"

#include <string.h>
#include <sys/prctl.h>

#include "base/clock.h"
#include "preload/maps.h"
#include "preload/segment.h"
#include "system_call.h"

#define PATIENCE (500 * MICROSECOND)

// The first that is free, so that the same few pages are used again and again.
static struct heap_chunk *take_chunk(struct heap_memory *memory, size_t limit)
{
    for (size_t i = 0; i < limit; i++) {
        uint8_t expected = HEAP_CHUNK_FREE;
        if (memory->states[i] == HEAP_CHUNK_FREE &&
            atomic_compare_exchange_strong(&memory->states[i], &expected, HEAP_CHUNK_TAKEN))
            return &memory->chunks[i];
    }
    return NULL;
}

bool journal_open(struct journal *journal, struct heap_memory *memory,
                  const struct heap_origin *origin, const atomic_bool *needs_stamps)
{
    struct heap_chunk *chunk = take_chunk(memory, HEAP_MOST_STREAMS);
    if (!chunk)
        return false;
    chunk->origin = *origin;
    memory->states[chunk - memory->chunks] = HEAP_CHUNK_FIRST;
    *journal = (struct journal){memory, chunk, 0, needs_stamps};
    return true;
}

bool journal_turn_page(struct journal *journal)
{
    struct heap_memory *memory = journal->memory;
    while (segment()) {
        struct heap_chunk *next =
            memory->backlog < HEAP_BACKLOG ? take_chunk(memory, HEAP_CHUNKS) : NULL;
        if (next) {
            journal->chunk->next = (uint32_t)(next - memory->chunks) + 1;
            memory->backlog++;
            journal->chunk = next;
            journal->count = 0;
            return true;
        }
        struct timespec moment = clock_timespec(PATIENCE);
        system_call(SYS_nanosleep, &moment);
        segment_check_recorder();
    }
    return false;
}

// Where the text of the next event goes; NULL if there can be none.
static void *room_for_text(struct journal *journal, size_t size)
{
    bool fits = journal->count + heap_events_for_text(size) < HEAP_CHUNK_EVENTS;
    return fits || journal_turn_page(journal) ? journal->chunk->events + journal->count + 1 : NULL;
}

void journal_write_text(struct journal *journal, enum heap_event_kind kind, uint64_t address,
                        const void *text, size_t size)
{
    void *room = room_for_text(journal, size);
    if (!room)
        return;
    memcpy(room, text, size);
    journal_publish(journal, kind, address, size, 0);
}

void journal_write_thread(struct journal *journal)
{
    char name[HEAP_NAME_SIZE] = "";
    system_call(SYS_prctl, PR_GET_NAME, name);
    journal_write_text(journal, HEAP_THREAD, system_call(SYS_gettid), name, sizeof name);
}

static bool send_maps(struct maps_reader *reader, void *context)
{
    struct journal *journal = context;
    void *text = room_for_text(journal, MAPS_LEAST_ROOM);
    if (!text)
        return false;
    size_t room = (HEAP_CHUNK_EVENTS - journal->count - 1) * sizeof(struct heap_event);
    size_t size = maps_read_lines(reader, text, room);
    journal_publish(journal, HEAP_MAPS, 0, size, 0);
    return true;
}

void journal_write_maps(struct journal *journal)
{
    maps_send(send_maps, journal);
}
