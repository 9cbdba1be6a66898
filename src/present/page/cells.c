#include "present/page/cells.h"

#define MOST_SLICES 4096
#define WIDENING 4 // a power of two, so that slices nest

void cells_deinit(struct cells *cells)
{
    table_deinit(&cells->rows);
    FOR_EACH (column, &cells->columns)
        vector_deinit(column);
    vector_deinit(&cells->columns);
}

static uint64_t window_length(const struct cells *cells)
{
    return cells->window.end - cells->window.start;
}

uint64_t cells_finest_slice(const struct cells *cells)
{
    uint64_t slice = 1;
    while (slice <= window_length(cells) / MOST_SLICES)
        slice *= 2;
    return slice;
}

static void add_value(struct cells *cells, metric_id metric, size_t row, int64_t value)
{
    vector_extend(&cells->columns, metric + 1);
    struct cell_values *column = &cells->columns.items[metric];
    vector_extend(column, row + 1);
    column->items[row] = (int64_t)((uint64_t)column->items[row] + value);
}

// The part of a weight that falls before `time`. A snapshot changes at once.
static int64_t weight_before(const struct cells *cells, struct cell cell, struct weight weight,
                             uint64_t time)
{
    if (time <= cell.time)
        return 0;
    if (time - cell.time >= cell.duration ||
        cells->profile->metrics.items[weight.metric].kind == METRIC_SNAPSHOT)
        return weight.value;
    return (int64_t)((__int128)weight.value * (time - cell.time) / cell.duration);
}

static uint64_t slice_start(const struct cells *cells, uint64_t time)
{
    return time - ((time - cells->window.start) & (cells->slice - 1));
}

// A long sample makes three rows at most: its first slice, a run of whole ones, and its last.
static void add_sliced(struct cells *cells, struct cell cell, const struct weight *weights,
                       size_t count)
{
    uint64_t last = slice_start(cells, cell.time + MAX(cell.duration, 1) - 1);
    for (uint64_t start = slice_start(cells, cell.time), end; start <= last; start = end) {
        bool is_inner = start > cell.time && start < last;
        end = is_inner ? last : start + MIN(cells->slice, cells->window.end - start);
        size_t row = table_intern(&cells->rows, {start, end - start, cell.track, cell.stack});
        for (size_t i = 0; i < count; i++)
            add_value(cells, weights[i].metric, row,
                      weight_before(cells, cell, weights[i], end) -
                          weight_before(cells, cell, weights[i], start));
    }
}

static void add_within_limit(struct cells *cells, struct cell cell, const struct weight *weights,
                             size_t count)
{
    if (cells->slice) {
        add_sliced(cells, cell, weights, count);
        return;
    }
    vector_push(&cells->rows, cell);
    for (size_t i = 0; i < count; i++)
        add_value(cells, weights[i].metric, cells->rows.count - 1, weights[i].value);
}

void cells_add_all(struct cells *cells, const struct cells *from, bool with_stacks)
{
    AUTO_VECTOR(struct weight) weights = {0};
    for (size_t row = 0; row < from->rows.count; row++) {
        weights.count = 0;
        for (metric_id metric = 1; metric < from->columns.count; metric++) {
            const struct cell_values *column = &from->columns.items[metric];
            if (row < column->count && column->items[row])
                vector_push(&weights, {metric, column->items[row]});
        }
        struct cell cell = from->rows.items[row];
        cell.stack = with_stacks ? cell.stack : 0;
        add_within_limit(cells, cell, weights.items, weights.count);
    }
}

static bool can_widen(const struct cells *cells)
{
    return cells->slice < window_length(cells) && cells->slice <= UINT64_MAX / WIDENING;
}

static void widen_slices(struct cells *cells)
{
    struct cells wider = {.profile = cells->profile, cells->window, cells->limit};
    wider.slice = cells->slice ? WIDENING * cells->slice : cells_finest_slice(cells);
    cells_add_all(&wider, cells, true);
    cells_deinit(cells);
    *cells = wider;
}

void cells_add(struct cells *cells, struct cell cell, const struct weight *weights, size_t count)
{
    while (UNLIKELY(cells->rows.count >= cells->limit) && can_widen(cells))
        widen_slices(cells);
    add_within_limit(cells, cell, weights, count);
}

static void pack_values(const struct cells *cells, struct packet *packet, metric_id metric)
{
    const struct cell_values *column = &cells->columns.items[metric];
    json_begin_object(&packet->json, NULL);
    json_integer(&packet->json, "metric", metric);
    packet_begin_column(packet, "values", COLUMN_PLAIN);
    for (size_t row = 0; row < cells->rows.count; row++)
        packet_add(packet, row < column->count ? column->items[row] : 0);
    packet_end_column(packet);
    json_end_object(&packet->json);
}

void cells_pack(const struct cells *cells, struct packet *packet, uint64_t origin)
{
    PACKET_COLUMN(packet, "time", COLUMN_DELTAS, &cells->rows, row->time - origin);
    PACKET_COLUMN(packet, "duration", COLUMN_PLAIN, &cells->rows, row->duration);
    PACKET_COLUMN(packet, "track", COLUMN_PLAIN, &cells->rows, row->track);
    PACKET_COLUMN(packet, "stack", COLUMN_PLAIN, &cells->rows, row->stack);
    json_begin_array(&packet->json, "weights");
    for (metric_id metric = 1; metric < cells->columns.count; metric++)
        if (cells->columns.items[metric].count)
            pack_values(cells, packet, metric);
    json_end_array(&packet->json);
}
