// Spans and links. Where there are too many, the longest stay, as those are what can be seen.
#include "present/page/packing.h"

#define DETAIL_PER_EVENT 4

struct event {
    uint64_t time, duration;
    track_id track, peer_track;
    string_id name;
    attribute_id attributes;
};

struct events {
    VECTOR_FIELDS(struct event);
};

static int compare_lengths(const void *left, const void *right)
{
    const struct event *a = left, *b = right;
    return a->duration != b->duration ? COMPARE(b->duration, a->duration)
                                      : COMPARE(a->time, b->time);
}

static int compare_times(const void *left, const void *right)
{
    const struct event *a = left, *b = right;
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(b->duration, a->duration);
}

// Returns the length of the shortest that is left.
static uint64_t keep_longest(struct events *events, size_t limit)
{
    vector_sort(events, compare_lengths);
    events->count = limit;
    return vector_last(events)->duration;
}

static struct error *gather(struct packing *packing, enum fact_kind kind, const char *noun,
                            struct events *events)
{
    size_t limit = packing->detail / DETAIL_PER_EVENT + 1, seen = 0;
    uint64_t shortest = 0;
    OWNED(selected) *facts =
        selected_create(packing->profile, packing->selection, SCAN(kind), false);
    for (const struct fact *fact; (fact = selected_next(facts)); seen++) {
        if (fact->duration >= shortest)
            vector_push(events, {fact->time, fact->duration, fact->track, fact->peer_track,
                                 fact->name, fact->attributes});
        if (events->count == 2 * limit)
            shortest = keep_longest(events, limit) + 1;
    }
    if (seen > limit) {
        keep_longest(events, limit);
        packing->is_abridged = true;
        packing_omit(packing, REMEDY_SERVE, "the page holds only the %zu longest of %zu %s", limit,
                     seen, noun);
    }
    vector_sort(events, compare_times);
    return selected_outcome(facts);
}

static uint32_t description(struct packing *packing, attribute_id list, struct buffer *scratch)
{
    scratch->count = 0;
    packing_describe(scratch, packing->profile, list);
    return packet_string(packing->packet, buffer_string(scratch));
}

static struct error *pack_kind(struct packing *packing, enum fact_kind kind, const char *key)
{
    struct packet *packet = packing->packet;
    AUTO_FREE struct events events = {0};
    CLEANUP(buffer_deinit) struct buffer scratch = {0};
    TRY(gather(packing, kind, key, &events));
    json_begin_object(&packet->json, key);
    PACKET_COLUMN(packet, "time", COLUMN_DELTAS, &events, row->time - packing->origin);
    PACKET_COLUMN(packet, "duration", COLUMN_PLAIN, &events, row->duration);
    PACKET_COLUMN(packet, "track", COLUMN_PLAIN, &events, row->track);
    PACKET_COLUMN(packet, "peerTrack", COLUMN_PLAIN, &events, row->peer_track);
    PACKET_COLUMN(packet, "name", COLUMN_PLAIN, &events,
                  packet_string(packet, profile_text(packing->profile, row->name)));
    PACKET_COLUMN(packet, "detail", COLUMN_PLAIN, &events,
                  description(packing, row->attributes, &scratch));
    json_end_object(&packet->json);
    return NULL;
}

struct error *pack_events(struct packing *packing)
{
    TRY(pack_kind(packing, FACT_SPAN, "spans"));
    return pack_kind(packing, FACT_LINK, "links");
}
