#include "collect/heap/tracks.h"

#include <ctype.h>

#include "base/buffer.h"

#define MOST_SUCCESSORS 100
#define MOST_NAMES 100

void heap_tracks_deinit(struct heap_tracks *tracks)
{
    table_deinit(&tracks->shared);
}

bool heap_tracks_must_share(struct heap_tracks *tracks, struct profile *profile)
{
    if (tracks->successors == MOST_SUCCESSORS)
        profile_add_note(profile,
                         "so many threads came and went that the later ones of each name are "
                         "shown as one, with the number 0",
                         NULL);
    return tracks->successors++ >= MOST_SUCCESSORS;
}

static string_id without_numbers(struct profile *profile, const char *name)
{
    CLEANUP(buffer_deinit) struct buffer pattern = {0};
    for (const unsigned char *at = (const unsigned char *)name; *at; at++)
        if (!isdigit(at[0]) || !isdigit(at[1]))
            buffer_add_byte(&pattern, isdigit(*at) ? '*' : *at);
    return profile_string(profile, buffer_string(&pattern));
}

track_id heap_tracks_shared(struct heap_tracks *tracks, struct profile *profile, track_id process,
                            const char *name)
{
    string_id pattern = without_numbers(profile, tracks->shared.count < MOST_NAMES ? name : "*");
    uint32_t index = table_intern_by(&tracks->shared, name, {pattern});
    track_id *track = &tracks->shared.items[index].track;
    return *track =
               *track
                   ?: profile_add_track(profile, (struct track){process, TRACK_THREAD, 0, pattern});
}
