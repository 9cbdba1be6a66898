// Counter series. A long one is thinned so that its peaks and troughs stay.
#include "present/page/packing.h"

// However many series there are, each may have this many points.
#define FEWEST_POINTS 64

struct point {
    uint64_t time;
    int64_t value;
};

struct series {
    struct {
        track_id track;
        metric_id metric;
    } key;
    VECTOR(struct point) points;
};

struct all_series {
    TABLE(struct series) rows;
};

static void all_series_deinit(struct all_series *all)
{
    FOR_EACH (series, &all->rows)
        vector_deinit(&series->points);
    table_deinit(&all->rows);
}

// Keeps the lowest and the highest of each run of points, and the last point of all.
static void thin(struct series *series, size_t limit)
{
    struct point *points = series->points.items;
    size_t last = series->points.count - 1, run = 2 * last / limit + 1, kept = 0;
    for (size_t first = 0; first < last; first += run) {
        size_t low = first, high = first;
        for (size_t i = first; i < MIN(first + run, last); i++) {
            low = points[i].value < points[low].value ? i : low;
            high = points[i].value > points[high].value ? i : high;
        }
        points[kept++] = points[MIN(low, high)];
        if (low != high)
            points[kept++] = points[MAX(low, high)];
    }
    points[kept++] = points[last];
    series->points.count = kept;
}

static struct error *gather(struct packing *packing, struct all_series *all)
{
    OWNED(selected) *facts =
        selected_create(packing->profile, packing->selection, SCAN(FACT_COUNTER), true);
    for (const struct fact *fact; (fact = selected_next(facts));) {
        for (uint32_t i = 0; i < fact->weight_count; i++) {
            size_t row = table_intern_by(&all->rows, key, {{fact->track, fact->weights[i].metric}});
            vector_push(&all->rows.items[row].points, {fact->time, fact->weights[i].value});
        }
    }
    return selected_outcome(facts);
}

static void pack_one(struct packet *packet, const struct series *series, uint64_t origin)
{
    json_begin_object(&packet->json, NULL);
    json_integer(&packet->json, "track", series->key.track);
    json_integer(&packet->json, "metric", series->key.metric);
    PACKET_COLUMN(packet, "time", COLUMN_DELTAS, &series->points, row->time - origin);
    PACKET_COLUMN(packet, "value", COLUMN_DELTAS, &series->points, row->value);
    json_end_object(&packet->json);
}

struct error *pack_series(struct packing *packing)
{
    CLEANUP(all_series_deinit) struct all_series all = {0};
    TRY(gather(packing, &all));
    size_t thinned = 0;
    json_begin_array(&packing->packet->json, "series");
    FOR_EACH (series, &all.rows) {
        size_t limit = MAX(packing->detail / all.rows.count, FEWEST_POINTS);
        if (series->points.count > limit) {
            thin(series, limit);
            thinned++;
        }
        pack_one(packing->packet, series, packing->origin);
    }
    json_end_array(&packing->packet->json);
    if (thinned) {
        packing->is_abridged = true;
        packing_omit(packing, REMEDY_SERVE, "long series keep only their peaks and troughs");
    }
    return NULL;
}
