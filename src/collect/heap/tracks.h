// The tracks of one program's threads. Those that come and go in great numbers, as with a thread
// for each request, share a track for each name, so that the file does not grow with them.
#pragma once

#include "machine/machine.h"

struct heap_tracks {
    size_t successors; // threads that took over the stream of one that had ended
    TABLE(struct shared_track {
        string_id name;
        track_id track;
    }) shared;
};

void heap_tracks_deinit(struct heap_tracks *tracks);
// Counts a successor. True if there have been too many to give it a track of its own.
bool heap_tracks_must_share(struct heap_tracks *tracks, struct profile *profile);
// Names that differ only in their numbers are the same.
track_id heap_tracks_shared(struct heap_tracks *tracks, struct profile *profile, track_id process,
                            const char *name);
