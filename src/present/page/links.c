// Links. Where there are too many, the longest stay, as those are what can be seen.
#include "present/page/packing.h"

#define DETAIL_PER_LINK 4

struct link {
    uint64_t time, duration;
    track_id track, peer_track;
};

struct links {
    VECTOR_FIELDS(struct link);
};

static int compare_lengths(const void *left, const void *right)
{
    const struct link *a = left, *b = right;
    return a->duration != b->duration ? COMPARE(b->duration, a->duration)
                                      : COMPARE(a->time, b->time);
}

static int compare_times(const void *left, const void *right)
{
    const struct link *a = left, *b = right;
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(b->duration, a->duration);
}

// Returns the length of the shortest that is left.
static uint64_t keep_longest(struct links *links, size_t limit)
{
    vector_sort(links, compare_lengths);
    links->count = limit;
    return vector_last(links)->duration;
}

static struct error *gather(struct packing *packing, struct links *links)
{
    size_t limit = packing->detail / DETAIL_PER_LINK + 1, seen = 0;
    uint64_t shortest = 0;
    OWNED(selected) *facts =
        selected_create(packing->profile, packing->selection, SCAN(FACT_LINK), false);
    for (const struct fact *fact; (fact = selected_next(facts)); seen++) {
        if (fact->duration >= shortest)
            vector_push(links, {fact->time, fact->duration, fact->track, fact->peer_track});
        if (links->count == 2 * limit)
            shortest = keep_longest(links, limit) + 1;
    }
    if (seen > limit) {
        keep_longest(links, limit);
        packing->is_abridged = true;
        packing_omit(packing, REMEDY_SERVE, "the page holds only the %zu longest of %zu links",
                     limit, seen);
    }
    vector_sort(links, compare_times);
    return selected_outcome(facts);
}

struct error *pack_links(struct packing *packing)
{
    struct packet *packet = packing->packet;
    AUTO_FREE struct links links = {0};
    TRY(gather(packing, &links));
    json_begin_object(&packet->json, "links");
    PACKET_COLUMN(packet, "time", COLUMN_DELTAS, &links, row->time - packing->origin);
    PACKET_COLUMN(packet, "duration", COLUMN_PLAIN, &links, row->duration);
    PACKET_COLUMN(packet, "track", COLUMN_PLAIN, &links, row->track);
    PACKET_COLUMN(packet, "peerTrack", COLUMN_PLAIN, &links, row->peer_track);
    json_end_object(&packet->json);
    return NULL;
}
