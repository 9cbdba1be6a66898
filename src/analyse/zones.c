#include "analyse/zones.h"

#include "analyse/weights.h"

struct open_span {
    uint32_t zone;
    uint64_t end;
};

struct open_spans {
    VECTOR_FIELDS(struct open_span);
};

// Up to when a zone's total already covers a track.
struct coverage {
    struct zone_on_track {
        uint32_t zone;
        track_id track;
    } key;
    uint64_t end;
};

struct summer {
    TABLE(struct zone) zones;
    TABLE(struct coverage) covered;
    VECTOR(struct open_spans) open; // by track
};

static void summer_deinit(struct summer *summer)
{
    table_deinit(&summer->zones);
    table_deinit(&summer->covered);
    FOR_EACH (spans, &summer->open)
        vector_deinit(spans);
    vector_deinit(&summer->open);
}

static void add_span(struct summer *summer, const struct fact *span)
{
    int64_t duration = (int64_t)MIN(span->duration, MIN(INT64_MAX, UINT64_MAX - span->time));
    uint64_t end = span->time + duration;
    uint32_t row = table_intern_by(&summer->zones, name, {span->name});
    struct zone *zone = &summer->zones.items[row];
    zone->count++;
    zone->longest = MAX(zone->longest, duration);
    add_saturating(&zone->self, duration);

    uint32_t index = table_intern_by(&summer->covered, key, {{row, span->track}});
    uint64_t *covered = &summer->covered.items[index].end;
    if (end > *covered) {
        add_saturating(&zone->total, (int64_t)(end - MAX(*covered, span->time)));
        *covered = end;
    }

    struct open_spans *open = &summer->open.items[span->track];
    while (open->count && vector_last(open)->end < MAX(end, span->time + 1))
        open->count--;
    if (open->count)
        add_saturating(&summer->zones.items[vector_last(open)->zone].self, -duration);
    vector_push(open, {row, end});
}

static int largest_first(const void *left, const void *right)
{
    const struct zone *a = left, *b = right;
    return a->total != b->total ? COMPARE(b->total, a->total) : COMPARE(a->name, b->name);
}

struct error *zones_sum(struct zones *zones, struct profile *profile,
                        const struct selection *selection)
{
    CLEANUP(summer_deinit) struct summer summer = {0};
    vector_extend(&summer.open, profile->tracks.count);
    OWNED(selected) *spans = selected_create(profile, selection, SCAN(FACT_SPAN), true);
    for (const struct fact *span; (span = selected_next(spans));)
        add_span(&summer, span);
    FOR_EACH (zone, &summer.zones)
        vector_push(zones, *zone);
    vector_sort(zones, largest_first);
    return selected_outcome(spans);
}
