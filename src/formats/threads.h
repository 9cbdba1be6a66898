// The tracks of the processes and threads that a file mentions, each made when it is first seen.
#pragma once

#include "profile/profile.h"

// A file knows a process or a thread by its number, by a word, or by both.
struct thread_key {
    uint32_t number;
    string_id word;
};

struct known_track {
    struct track key;
    track_id track;
};

struct threads {
    TABLE(struct known_track) known;
};

static inline void threads_deinit(struct threads *threads)
{
    table_deinit(&threads->known);
}

static inline track_id threads_track(struct threads *threads, struct profile *profile,
                                     track_id parent, enum track_kind kind, struct thread_key key)
{
    uint32_t row = table_intern_by(&threads->known, key, {{parent, kind, key.number, key.word}});
    struct known_track *known = &threads->known.items[row];
    if (!known->track)
        known->track = profile_add_track(profile, known->key);
    return known->track;
}

static inline track_id threads_thread(struct threads *threads, struct profile *profile,
                                      struct thread_key process, struct thread_key thread)
{
    track_id parent = threads_track(threads, profile, 0, TRACK_PROCESS, process);
    return threads_track(threads, profile, parent, TRACK_THREAD, thread);
}
