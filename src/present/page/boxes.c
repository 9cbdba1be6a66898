#include "present/page/boxes.h"

// Frames and messages are kept, up to this part of the limit.
#define MARKS_PART 4

void boxes_deinit(struct boxes *boxes)
{
    FOR_EACH (track, &boxes->tracks) {
        FOR_EACH (level, &track->levels)
            vector_deinit(level);
        vector_deinit(&track->levels);
        vector_deinit(&track->open_until);
    }
    vector_deinit(&boxes->tracks);
}

static uint64_t longest_in(const struct box *box)
{
    return box->count > 1 ? box->longest : box->end - box->time;
}

static inline bool join(struct box *crowd, const struct box *next, uint64_t grain)
{
    if (next->end - crowd->time >= grain || crowd->is_kept || next->is_kept ||
        crowd->count + next->count < crowd->count)
        return false;
    crowd->longest = MAX(longest_in(crowd), longest_in(next));
    crowd->has_value = false;
    crowd->end = next->end;
    crowd->count += next->count;
    crowd->name = crowd->name == next->name ? next->name : 0;
    crowd->attributes = crowd->attributes == next->attributes ? next->attributes : 0;
    return true;
}

static void coarsen_level(struct boxes *boxes, struct box_level *level)
{
    size_t kept = 0;
    FOR_EACH (box, level)
        if (!kept || !join(&level->items[kept - 1], box, boxes->grain))
            level->items[kept++] = *box;
    boxes->count -= level->count - kept;
    level->count = kept;
}

// Each level keeps a box however long the grain, so the limit may be out of reach.
static void coarsen(struct boxes *boxes, size_t limit, uint64_t length)
{
    while (boxes->count > limit && boxes->grain <= length && boxes->grain < INT64_MAX) {
        boxes->grain = MAX(2 * boxes->grain, length / MAX(limit, 1) / 2 + 1);
        FOR_EACH (track, &boxes->tracks)
            FOR_EACH (level, &track->levels)
                coarsen_level(boxes, level);
    }
}

static inline void add_box(struct boxes *boxes, struct box_track *track, const struct box *box)
{
    __auto_type open = &track->open_until;
    while (open->count && *vector_last(open) <= box->time)
        open->count--;
    size_t depth = open->count;
    vector_push(open, box->end);
    boxes->span_count++;
    if (depth >= BOX_LEVELS && boxes->grain)
        return;
    vector_extend(&track->levels, depth + 1);
    struct box_level *level = &track->levels.items[depth];
    if (level->count && join(vector_last(level), box, boxes->grain))
        return;
    vector_push(level, *box);
    boxes->count++;
}

struct keeper {
    struct box_options options;
    string_id message;
    size_t next_range, marks_left;
};

static bool take_one(size_t *left)
{
    return *left && (*left)--;
}

static inline bool keeps(struct keeper *keeper, const struct profile *profile,
                         const struct fact *span)
{
    if (span->name == keeper->message || profile->tracks.items[span->track].kind == TRACK_FRAMES)
        return take_one(&keeper->marks_left);
    struct precious_time *times = keeper->options.precious;
    size_t count = keeper->options.precious_count, *next = &keeper->next_range;
    while (*next < count && times[*next].range.end <= span->time)
        ++*next;
    return *next < count && fact_end(span) >= times[*next].range.start &&
           take_one(&times[*next].room);
}

struct error *boxes_gather(struct boxes *boxes, struct profile *profile,
                           const struct selection *selection, struct box_options options)
{
    struct keeper keeper = {
        options, string_table_find(&profile->strings, SPAN_MESSAGE, strlen(SPAN_MESSAGE)),
        .marks_left = options.limit / MARKS_PART};
    uint64_t length = options.window.end - options.window.start;
    size_t most = options.limit;
    vector_extend(&boxes->tracks, profile->tracks.count);
    OWNED(scan) *scan =
        scan_create(profile, (struct scan_options){SCAN(FACT_SPAN), options.window.start,
                                                   options.window.end, true});
    for (const struct fact *span; (span = scan_next(scan));) {
        if (!selection_has_track(selection, span->track))
            continue;
        add_box(boxes, &boxes->tracks.items[span->track],
                &(struct box){span->time, fact_end(span), span->name, span->attributes, 1,
                              keeps(&keeper, profile, span), span->weight_count,
                              .value = span->weight_count ? span->weights[0].value : 0});
        if (UNLIKELY(boxes->count > most)) {
            coarsen(boxes, options.limit * 3 / 4, length);
            most = MAX(options.limit, boxes->count * 4 / 3);
        }
    }
    return scan_outcome(scan);
}
