#include "perf/rounds.h"

#define CACHE_LINE 64
#define PREFETCHED (2 * KIB)

enum store {
    STORE_EVEN_COPIES,
    STORE_ODD_COPIES,
    STORE_ELSEWHERE,
};

struct waiting_record {
    uint64_t time;
    uintptr_t place; // an offset into the copies, or an address
    uint32_t position;
    uint16_t size, store;
};

void rounds_deinit(struct rounds *rounds)
{
    vector_deinit(&rounds->waiting);
    buffer_deinit(&rounds->copies[0]);
    buffer_deinit(&rounds->copies[1]);
}

void rounds_add(struct rounds *rounds, struct bytes record, uint64_t time, bool stays)
{
    enum store store = rounds->number % 2;
    struct buffer *copies = &rounds->copies[store];
    vector_push(&rounds->waiting,
                {time, stays ? (uintptr_t)record.data : copies->count, rounds->waiting.count,
                 record.size, stays ? STORE_ELSEWHERE : store});
    if (!stays)
        buffer_add(copies, record.data, record.size);
    rounds->latest = MAX(rounds->latest, time);
    if (rounds->waiting.count - rounds->held_over >= ROUND_MAX_RECORDS ||
        copies->count >= ROUND_MAX_COPIED)
        rounds_end(rounds);
}

static int compare_records(const void *left, const void *right)
{
    const struct waiting_record *a = left, *b = right;
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->position, b->position);
}

static struct bytes bytes_of(const struct rounds *rounds, const struct waiting_record *record)
{
    return (struct bytes){record->store == STORE_ELSEWHERE
                              ? (const uint8_t *)record->place
                              : rounds->copies[record->store].items + record->place,
                          record->size};
}

// The unwinder hops through a copy of a stack, and would wait for memory at each hop.
static void prefetch(struct bytes record)
{
    for (size_t offset = 0; offset < MIN(record.size, PREFETCHED); offset += CACHE_LINE)
        __builtin_prefetch(record.data + offset, 0, 2);
}

void rounds_end(struct rounds *rounds)
{
    vector_sort(&rounds->waiting, compare_records);
    size_t kept = 0;
    FOR_EACH (record, &rounds->waiting) {
        if (record->time <= rounds->latest_before) {
            if (record != vector_last(&rounds->waiting))
                prefetch(bytes_of(rounds, record + 1));
            rounds->deliver(rounds->context, bytes_of(rounds, record));
        } else {
            record->position = kept;
            rounds->waiting.items[kept++] = *record;
        }
    }
    rounds->waiting.count = rounds->held_over = kept;
    rounds->latest_before = rounds->latest;
    rounds->copies[++rounds->number % 2].count = 0;
}
