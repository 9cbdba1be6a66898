// A thread's way of writing into its ring.
#pragma once

#include "zones/process.h"

#define THREAD_NAME_SIZE 64

struct pen {
    struct zone_ring *ring;
    uint64_t head;
    uint64_t limit;       // up to here there is room, as of the last look at the tail
    uint64_t quick_limit; // the same, or 0 if the clock is not the CPU's counter
    struct pen_look {
        uint64_t head, time, cpu_time;
        long sleeps;
    } last_look;
    uint64_t patience; // how long the thread may wait for room
    uint32_t session;  // that the thread has joined
    bool uses_tsc;
    bool is_busy;      // a signal handler that finds this must not write
    bool has_given_up; // on waiting for room, until the recorder has made some
    char name[THREAD_NAME_SIZE];
};

// A text in up to three parts, with NULs between them.
struct record_text {
    struct bytes parts[3];
    size_t count;
};

static inline bool pen_pick_up(struct pen *pen)
{
    bool was_busy = pen->is_busy;
    pen->is_busy = true;
    atomic_signal_fence(memory_order_seq_cst);
    return !was_busy;
}

static inline void pen_put_down(struct pen *pen)
{
    atomic_signal_fence(memory_order_seq_cst);
    pen->is_busy = false;
}

// Writes one word, or the first of a record whose others are written, and publishes them.
static inline void pen_stamp(struct pen *pen, enum word_kind kind, uint32_t argument, size_t words,
                             bool uses_tsc)
{
    struct zone_ring *ring = pen->ring;
    uint64_t head = pen->head;
    ring->words[head % RING_WORDS] = zone_word(kind, argument, ticks_read(uses_tsc));
    atomic_store_explicit(&ring->head, pen->head = head + words, memory_order_release);
}

// In a thread that ends, or in the child of a fork.
static inline void pen_forget_ring(struct pen *pen)
{
    pen->ring = NULL;
    pen->head = pen->limit = pen->quick_limit = pen->patience = 0;
    pen->session = 0;
    pen->has_given_up = false;
}

// A zone is its key, and enough of the session to tell it from one of an earlier recorder's.
static inline sonde_zone pen_zone(const struct pen *pen, uint32_t key)
{
    return 1U << 31 | pen->session << WORD_ARGUMENT_BITS | key;
}

static inline bool pen_began(const struct pen *pen, sonde_zone zone)
{
    return pen->ring && zone == pen_zone(pen, zone & WORD_ARGUMENT_MASK);
}

// The rest need a pen that is picked up.

// Joins the session, and makes room for a site's description and a record. False if it cannot.
bool sonde_pen_prepare(struct pen *pen);
// Ends may use a reserve, so that a zone that has begun is not left open.
bool sonde_pen_prepare_end(struct pen *pen);
// Needs room. Returns the key of its position.
uint32_t sonde_pen_write(struct pen *pen, struct zone_record record, struct record_text text);
// Also from a signal handler.
void sonde_pen_count_drop(struct pen *pen, bool is_zone);

void sonde_pens_start(void);

// For runtime/nvtx: any record, from this thread. Returns it as a zone, or 0.
sonde_zone sonde_record(struct zone_record record, struct record_text text);

static inline struct bytes text_of(const char *text, size_t length)
{
    if (length == SONDE_WHOLE_TEXT || !text)
        length = text ? __builtin_strlen(text) : 0;
    return (struct bytes){(const uint8_t *)text, length};
}

static inline struct record_text plain_text(const char *text, size_t length)
{
    return (struct record_text){{text_of(text, length)}, 1};
}
