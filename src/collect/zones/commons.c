#include "collect/zones/commons.h"

#include <math.h>
#include <sonde/zones.h>

#define PLOT_DECIMALS 6
// Each takes a track.
#define MOST_OPEN_RANGES 4096
#define MOST_METRICS (PROFILE_MAX_METRICS / 2)

struct frame_set {
    string_id name;
    track_id track;
    uint64_t start; // of the frame that is open, or 0
    uint64_t gap_count;
};

struct plot {
    string_id name;
    metric_id metric;
};

struct pool {
    string_id name;
    metric_id metric;
    uint64_t held;
    struct id_map blocks; // by address: the size plus one, in the place of a pointer
};

struct open_range {
    struct fact span;
    size_t row;
};

// Ranges may overlap, so each takes a track on which no other is open.
struct range_row {
    track_id track;
    bool is_taken;
};

void commons_deinit(struct commons *commons)
{
    FOR_EACH (pool, &commons->pools)
        id_map_deinit(&pool->blocks);
    ID_MAP_FOR_EACH (entry, &commons->ranges)
        free(entry->object);
    vector_deinit(&commons->waiting);
    table_deinit(&commons->frame_sets);
    table_deinit(&commons->plots);
    table_deinit(&commons->pools);
    id_map_deinit(&commons->ranges);
    vector_deinit(&commons->range_rows);
}

// A frame across a gap has lost its zones, and perhaps the marks of other frames.
static void take_frame_event(struct commons *commons, const struct common_event *event)
{
    struct profile *profile = commons->sink->profile;
    uint32_t row = table_intern_by(&commons->frame_sets, name, {event->name});
    struct frame_set *set = &commons->frame_sets.items[row];
    if (!set->track)
        set->track = profile_add_track(
            profile, (struct track){commons->process, TRACK_FRAMES,
                                    .name = event->name ?: profile_string(profile, "frames")});
    if (event->record.kind != RECORD_FRAME_BEGIN && set->start &&
        set->gap_count == event->record.first)
        profile_add(profile, &(struct fact){FACT_SPAN, set->track, set->start,
                                            event->time - MIN(set->start, event->time),
                                            .name = profile->tracks.items[set->track].name,
                                            .peer_track = event->thread});
    set->start = event->record.kind == RECORD_FRAME_END ? 0 : event->time;
    set->gap_count = event->record.first;
}

// The prefix keeps a plot named `cpu` from being sonde's own metric. 0 if there are too many.
static metric_id define_series(struct profile *profile, const char *prefix, string_id name,
                               uint64_t unit)
{
    AUTO_FREE char *title =
        string_format("%s: %s", prefix, name ? profile_text(profile, name) : "main");
    struct metric metric = {profile_string(profile, title), .kind = METRIC_SNAPSHOT};
    metric.unit = unit == SONDE_BYTES     ? UNIT_BYTES
                  : unit == SONDE_PERCENT ? UNIT_PERCENT
                                          : UNIT_COUNT;
    metric.decimals = unit == SONDE_BYTES ? 0 : PLOT_DECIMALS;
    return profile->metrics.count < MOST_METRICS ? profile_define_metric(profile, metric) : 0;
}

static void add_point(struct commons *commons, uint64_t time, metric_id metric, double value)
{
    struct profile *profile = commons->sink->profile;
    double stored = profile->metrics.items[metric].decimals ? value * 1e6 : value;
    if (metric && fabs(stored) < 0x1p63)
        profile_add(profile, &(struct fact){FACT_COUNTER, commons->process, time, .weight_count = 1,
                                            .weights = &(struct weight){metric, llround(stored)}});
    else
        commons->sink->mishaps[MISHAP_PLOT_VALUE]++;
}

static void take_plot(struct commons *commons, const struct common_event *event)
{
    uint32_t row = table_intern_by(&commons->plots, name, {event->name});
    struct plot *plot = &commons->plots.items[row];
    plot->metric =
        plot->metric
            ?: define_series(commons->sink->profile, "plot", event->name, event->record.second);
    double value;
    memcpy(&value, &event->record.first, sizeof value);
    add_point(commons, event->time, plot->metric, value);
}

static void take_memory_event(struct commons *commons, const struct common_event *event)
{
    const struct zone_record *record = &event->record;
    if (!record->first && record->kind != RECORD_FREE_ALL)
        return;
    uint32_t row = table_intern_by(&commons->pools, name, {event->name});
    struct pool *pool = &commons->pools.items[row];
    pool->metric =
        pool->metric ?: define_series(commons->sink->profile, "pool", event->name, SONDE_BYTES);
    // An address that is given out again was freed unseen.
    uintptr_t earlier = (uintptr_t)id_map_remove(&pool->blocks, record->first);
    pool->held -= earlier ? earlier - 1 : 0;
    if (record->kind == RECORD_ALLOCATION) {
        uint64_t size = MIN(record->second, INT64_MAX);
        id_map_put(&pool->blocks, record->first, (void *)(size + 1));
        pool->held += size;
    } else if (record->kind == RECORD_FREE_ALL) {
        id_map_deinit(&pool->blocks);
        pool->held = 0;
    } else if (!earlier) {
        commons->sink->mishaps[MISHAP_UNMATCHED_FREE]++;
        return;
    }
    add_point(commons, event->time, pool->metric, (double)pool->held);
}

static void end_range(struct commons *commons, struct open_range *range, uint64_t time)
{
    range->span.duration = time - MIN(range->span.time, time);
    profile_add(commons->sink->profile, &range->span);
    commons->range_rows.items[range->row].is_taken = false;
}

static size_t take_range_row(struct commons *commons)
{
    struct profile *profile = commons->sink->profile;
    size_t row = 0;
    while (row < commons->range_rows.count && commons->range_rows.items[row].is_taken)
        row++;
    if (row == commons->range_rows.count)
        vector_push(
            &commons->range_rows,
            {profile_add_track(profile, (struct track){commons->process, TRACK_STREAM, row + 1,
                                                       profile_string(profile, "ranges")})});
    commons->range_rows.items[row].is_taken = true;
    return row;
}

static void take_range_event(struct commons *commons, const struct common_event *event)
{
    AUTO_FREE struct open_range *open = id_map_remove(&commons->ranges, event->record.first);
    if (open)
        end_range(commons, open, event->time);
    if (event->record.kind == RECORD_RANGE_END) {
        commons->sink->mishaps[MISHAP_UNMATCHED_END] += !open;
        return;
    }
    if (commons->ranges.count == MOST_OPEN_RANGES) {
        commons->sink->mishaps[MISHAP_TOO_MANY_RANGES]++;
        return;
    }
    struct open_range *range = NEW(struct open_range);
    range->row = take_range_row(commons);
    range->span = (struct fact){
        FACT_SPAN, commons->range_rows.items[range->row].track, event->time, .name = event->name,
        .attributes = zone_sink_add_colour(commons->sink, 0, event->record.second)};
    id_map_put(&commons->ranges, event->record.first, range);
}

static void take(struct commons *commons, const struct common_event *event)
{
    enum zone_record_kind kind = event->record.kind;
    if (kind <= RECORD_FRAME_END)
        take_frame_event(commons, event);
    else if (kind == RECORD_PLOT)
        take_plot(commons, event);
    else if (kind <= RECORD_FREE_ALL)
        take_memory_event(commons, event);
    else
        take_range_event(commons, event);
}

void commons_add(struct commons *commons, struct common_event event)
{
    event.order = commons->event_count++;
    vector_push(&commons->waiting, event);
}

static int compare_events(const void *left, const void *right)
{
    const struct common_event *a = left, *b = right;
    return COMPARE(a->time, b->time) ?: COMPARE(a->order, b->order);
}

void commons_settle(struct commons *commons, uint64_t until)
{
    size_t kept = 0;
    vector_sort(&commons->waiting, compare_events);
    FOR_EACH (event, &commons->waiting) {
        if (event->time < until)
            take(commons, event);
        else
            commons->waiting.items[kept++] = *event;
    }
    commons->waiting.count = kept;
}

void commons_finish(struct commons *commons, uint64_t time)
{
    commons_settle(commons, UINT64_MAX);
    ID_MAP_FOR_EACH (entry, &commons->ranges) {
        struct open_range *range = entry->object;
        range->span.attributes =
            profile_integer(commons->sink->profile, range->span.attributes, SPAN_UNFINISHED, 1);
        end_range(commons, range, time);
    }
}
