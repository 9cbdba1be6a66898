// The memory that a program with zones shares with the recorder.
//
// The program owns it: a memfd of one page and then a ring for each thread, of which only what is
// used takes up memory. A recorder gets it over a socket that the environment names, or finds it
// in /proc/PID/fd. Each side holds a lock on a byte of it, by which the other knows that it lives.
#pragma once

#include <fcntl.h>
#include <stdatomic.h>

#include "wire/ticks.h"

#define ZONES_MEMFD "sonde-zones"
#define ZONES_MAGIC UINT64_C(0x3173656e6f7a8953)
// Its value is "SOCKET:SECRET:USES_TSC:IS_PAUSED", the last three in decimal.
#define ZONES_VARIABLE "SONDE_ZONES"

#define ZONES_PAGE_SIZE (4 * KIB)
#define ZONES_MAX_RINGS 4096

enum zones_lock {
    ZONES_LOCK_PROGRAM,
    ZONES_LOCK_RECORDER,
};

static inline struct flock zones_lock(enum zones_lock holder)
{
    return (struct flock){.l_type = F_WRLCK, .l_start = holder, .l_len = 1};
}

// How a new process reaches the recorder.
struct zones_invitation {
    char socket[16]; // an abstract name, without its first NUL; empty with no recorder
    uint64_t secret;
    bool uses_tsc;
};

struct zones_page {
    _Atomic uint32_t is_recording; // first, as sonde/zones.h reads it
    _Atomic uint32_t session;      // changes whenever a recorder comes or goes
    uint64_t magic;
    struct zones_invitation invitation;
    int32_t pid;                // as the process knows itself
    atomic_bool is_adopted;     // a recorder has taken its lock at some time
    atomic_bool pauses_itself;  // the program has called sonde_pause() or sonde_resume()
    _Atomic uint32_t gap_count; // pauses, and dropped marks of frames
    _Atomic uint32_t ring_count;
    _Atomic uint64_t ringless_events; // of threads for which no ring could be made
};

static inline void zones_set_paused(struct zones_page *page, bool is_paused)
{
    page->gap_count += atomic_exchange(&page->is_recording, !is_paused) && is_paused;
}

static inline void zones_end_session(struct zones_page *page)
{
    page->invitation.socket[0] = '\0';
    page->is_recording = false;
    page->session++;
}

// A ring holds words: a time, an argument and a kind, from the highest bits down.
#define WORD_KIND_BITS 2
#define WORD_ARGUMENT_BITS 16
#define WORD_TIME_SHIFT (WORD_KIND_BITS + WORD_ARGUMENT_BITS)
#define WORD_ARGUMENT_MASK ((1U << WORD_ARGUMENT_BITS) - 1)

enum word_kind {
    WORD_BEGIN,  // the argument is a site's slot. The word's own position gives the zone its key.
    WORD_END,    // the argument is the zone's key
    WORD_RECORD, // the argument is the number of words that follow, which hold a record
};

static inline uint64_t zone_word(enum word_kind kind, uint32_t argument, uint64_t ticks)
{
    return ticks << WORD_TIME_SHIFT | argument << WORD_KIND_BITS | kind;
}

static inline uint32_t zone_key_at(uint64_t position)
{
    return position & WORD_ARGUMENT_MASK;
}

#define ZONE_KEY_NONE UINT32_MAX

// A description of a site is its name, its function and its file, each ending in NUL. `first` is
// its line and `second` its colour.
enum zone_record_kind {
    RECORD_JOIN,        // a thread takes the ring: `key` is the session and `first` its TID; a name
    RECORD_THREAD_NAME, // the text
    RECORD_LEAVE,
    RECORD_STALL,      // the thread has waited for room since the reading `first`
    RECORD_SITE,       // describes the slot `key`
    RECORD_WAIT_SITE,  // the same for a lock
    RECORD_BEGIN,      // describes its own site
    RECORD_END_ALONE,  // ends the zone `key`, but not those that began within it
    RECORD_ZONE_TEXT,  // these four are for the zone `key`
    RECORD_ZONE_NAME,  // the text
    RECORD_ZONE_VALUE, // `first`
    RECORD_ZONE_COLOUR,
    RECORD_MESSAGE, // the text, in the colour `first`
    // The rest concern the whole process. Their text is a name.
    RECORD_FRAME_MARK, // `first` is the page's `gap_count`, for these three
    RECORD_FRAME_BEGIN,
    RECORD_FRAME_END,
    RECORD_PLOT,       // `first` holds a double, and `second` an enum sonde_unit
    RECORD_ALLOCATION, // `first` is the address and `second` the size
    RECORD_FREE,
    RECORD_FREE_ALL,
    RECORD_RANGE_BEGIN, // `first` is the range's number and `second` its colour
    RECORD_RANGE_END,
};

// Its text follows, filled up to whole words.
struct zone_record {
    uint16_t kind, text_size;
    uint32_t key;
    uint64_t first, second;
};

#define RECORD_WORDS (sizeof(struct zone_record) / sizeof(uint64_t))
#define RECORD_MAX_TEXT (4 * KIB)

#define RING_WORDS (512 * KIB)
#define RING_SITE_SLOTS 4096

struct zone_ring {
    _Atomic uint64_t head; // words written since the start
    _Atomic uint64_t dropped_zones, dropped_events;
    _Alignas(128) _Atomic uint64_t tail; // words read
    _Atomic uint32_t cpu; // the thread's plus one, after many words; the recorder clears it
    // The program's own.
    _Alignas(128) atomic_bool is_taken;
    const void *_Atomic sites[RING_SITE_SLOTS]; // those that the recorder has a description of
    _Alignas(ZONES_PAGE_SIZE) uint64_t words[RING_WORDS];
};

static inline uint64_t zones_ring_offset(uint64_t index)
{
    return ZONES_PAGE_SIZE + index * sizeof(struct zone_ring);
}
