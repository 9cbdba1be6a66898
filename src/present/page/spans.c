// Spans, as the boxes of the timeline. web/viewer/data/spans.js reads them.
#include "analyse/frames.h"
#include "present/page/boxes.h"
#include "present/page/packing.h"
#include "present/zones.h"

// A served page asks again at every zoom, and needs little more than it has pixels for.
#define DETAIL_PER_BOX_IN_A_WINDOW 16

// What boxes have in common. The page gets each such look once.
struct look {
    string_id name;
    attribute_id attributes;
};

struct looks {
    TABLE(struct look) rows;
    uint32_t last;
};

static uint32_t look_of(struct looks *looks, const struct box *box)
{
    struct look look = {box->name, box->attributes};
    if (!looks->rows.count || memcmp(&looks->rows.items[looks->last], &look, sizeof look) != 0)
        looks->last = table_intern(&looks->rows, look);
    return looks->last;
}

// An imported trace may use the same keys for other things, which then are plain details.
static const struct attribute *find_typed(const struct profile *profile, attribute_id list,
                                          const char *key, enum attribute_type type)
{
    const struct attribute *attribute = profile_find_attribute(profile, list, key);
    return attribute && attribute->type == type ? attribute : &profile->attributes.items[0];
}

static uint32_t string_of(struct packet *packet, const struct profile *profile, attribute_id list,
                          const char *key)
{
    return packet_string(
        packet, profile_text(profile, find_typed(profile, list, key, ATTRIBUTE_STRING)->string));
}

static uint32_t other_attributes(struct packet *packet, const struct profile *profile,
                                 attribute_id list)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    for (; list; list = profile->attributes.items[list].next) {
        const struct attribute *attribute = &profile->attributes.items[list];
        const char *key = profile_text(profile, attribute->key);
        bool is_text = strcmp(key, SPAN_TEXT) == 0 || strcmp(key, SPAN_SOURCE) == 0;
        bool is_number = strcmp(key, SPAN_COLOUR) == 0 || strcmp(key, SPAN_UNFINISHED) == 0;
        if (!(is_text && attribute->type == ATTRIBUTE_STRING) &&
            !(is_number && attribute->type == ATTRIBUTE_INTEGER))
            packing_describe_one(&text, profile, attribute);
    }
    return text.count ? packet_string(packet, buffer_string(&text)) : 0;
}

static void pack_looks(struct packet *packet, const struct profile *profile, struct looks *looks)
{
#define LOOK_COLUMN(key, value) PACKET_COLUMN(packet, key, COLUMN_PLAIN, &looks->rows, value)
    json_begin_object(&packet->json, "looks");
    LOOK_COLUMN("name", packet_string(packet, profile_text(profile, row->name)));
    LOOK_COLUMN("text", string_of(packet, profile, row->attributes, SPAN_TEXT));
    LOOK_COLUMN("source", string_of(packet, profile, row->attributes, SPAN_SOURCE));
    LOOK_COLUMN("detail", other_attributes(packet, profile, row->attributes));
    LOOK_COLUMN("colour",
                find_typed(profile, row->attributes, SPAN_COLOUR, ATTRIBUTE_INTEGER)->integer);
    LOOK_COLUMN("isUnfinished",
                find_typed(profile, row->attributes, SPAN_UNFINISHED, ATTRIBUTE_INTEGER)->integer);
    json_end_object(&packet->json);
#undef LOOK_COLUMN
}

struct placed_level {
    track_id track;
    const struct box_level *boxes;
};

#define BOX_COLUMN(key, coding, value)                                                             \
    do {                                                                                           \
        packet_begin_column(packet, key, coding);                                                  \
        FOR_EACH (level, &levels)                                                                  \
            FOR_EACH (box, level->boxes)                                                           \
                packet_add(packet, (int64_t)(value));                                              \
        packet_end_column(packet);                                                                 \
    } while (0)

static void pack_boxes(struct packet *packet, const struct profile *profile,
                       const struct boxes *boxes, uint64_t origin)
{
    AUTO_VECTOR(struct placed_level) levels = {0};
    FOR_EACH (track, &boxes->tracks)
        FOR_EACH (level, &track->levels)
            vector_push(&levels, {track - boxes->tracks.items, level});
    struct looks looks = {0};
    json_begin_object(&packet->json, "spans");
    json_integer(&packet->json, "grain", (int64_t)boxes->grain);
    PACKET_COLUMN(packet, "levelTrack", COLUMN_PLAIN, &levels, row->track);
    PACKET_COLUMN(packet, "levelSize", COLUMN_PLAIN, &levels, row->boxes->count);
    BOX_COLUMN("time", COLUMN_DELTAS, box->time - origin);
    BOX_COLUMN("duration", COLUMN_PLAIN, box->end - box->time);
    BOX_COLUMN("look", COLUMN_PLAIN, look_of(&looks, box));
    BOX_COLUMN("count", COLUMN_PLAIN, box->count);
    BOX_COLUMN("hasValue", COLUMN_PLAIN, box->has_value);
    BOX_COLUMN("valueOrLongest", COLUMN_PLAIN, box->value);
    pack_looks(packet, profile, &looks);
    json_end_object(&packet->json);
    table_deinit(&looks.rows);
}

static int compare_starts(const void *a, const void *b)
{
    const struct precious_time *first = a, *second = b;
    return COMPARE(first->range.start, second->range.start);
}

struct error *pack_spans(struct packing *packing)
{
    CLEANUP(frame_sets_deinit) struct frame_sets sets = {0};
    TRY(frame_sets_find(&sets, packing->profile, packing->selection, 0));
    AUTO_VECTOR(struct precious_time) slowest = {0};
    FOR_EACH (set, &sets) {
        vector_sort(&set->frames, frames_longest_first);
        set->frames.count = MIN(set->slow_count, SLOW_FRAMES_IN_FULL);
        // A quarter of the boxes is for them, and half of that for the slowest.
        size_t half = packing->detail / 8 / sets.count;
        FOR_EACH (frame, &set->frames)
            vector_push(&slowest,
                        {{frame->time, frame->time + frame->duration},
                         frame == set->frames.items ? half : half / (set->frames.count - 1)});
    }
    vector_sort(&slowest, compare_starts);

    CLEANUP(boxes_deinit) struct boxes boxes = {0};
    TRY(boxes_gather(
        &boxes, packing->profile, packing->selection,
        (struct box_options){packing->window, packing->detail, slowest.items, slowest.count}));
    pack_boxes(packing->packet, packing->profile, &boxes, packing->origin);
    packing->is_abridged |= boxes.grain != 0;
    if (boxes.grain && !packing->is_served)
        packing_omit(packing, "zoom in under `sonde view`, or raise --detail",
                     "the timeline joins the shortest of %zu spans into crowds%s", boxes.span_count,
                     slowest.count ? ", except in the slowest frames" : "");
    return NULL;
}

struct error *pack_spans_of_window(struct packet *packet, struct page_source source,
                                   struct page_options options, struct time_range window)
{
    const struct selection *selection = source.selection;
    uint64_t origin = profile_time_range(source.profile).start;
    window.start = MAX(origin + window.start, selection->from);
    window.end = MAX(MIN(origin + window.end, selection->until ?: UINT64_MAX), window.start + 1);
    size_t limit = MAX(options.detail, PAGE_USUAL_DETAIL) / DETAIL_PER_BOX_IN_A_WINDOW;
    CLEANUP(boxes_deinit) struct boxes boxes = {0};
    TRY(boxes_gather(&boxes, source.profile, selection, (struct box_options){window, limit}));
    pack_boxes(packet, source.profile, &boxes, origin);
    return NULL;
}
