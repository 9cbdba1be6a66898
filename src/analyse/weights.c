#include "analyse/weights.h"

#include "analyse/names.h"
#include "analyse/system/series.h"

// A track that has met many of the stacks finds its rows by index, which is far faster than by
// hash.
struct shortcut {
    size_t row_count;
    uint32_t *rows; // by stack, plus one
};

#define MOST_STACKS_PER_ROW 16

// The samples as they were recorded: before filters on stacks, and with parts still apart.
struct recorded {
    const struct profile *profile;
    struct weights weights;
    struct shortcut *shortcuts; // by track
    struct snapshot_times {
        VECTOR_FIELDS(uint64_t);
    } * set_at; // by metric, then by row
    size_t metrics_in_use;
};

void weights_deinit(struct weights *weights)
{
    table_deinit(&weights->rows);
    FOR_EACH (column, &weights->columns)
        vector_deinit(&column->values);
    vector_deinit(&weights->columns);
    vector_deinit(&weights->uncut_waits.values);
}

static void recorded_deinit(struct recorded *recorded)
{
    for (size_t metric = 0; metric < recorded->weights.columns.count; metric++)
        vector_deinit(&recorded->set_at[metric]);
    free(recorded->set_at);
    for (size_t track = 0; track < recorded->profile->tracks.count; track++)
        free(recorded->shortcuts[track].rows);
    free(recorded->shortcuts);
    weights_deinit(&recorded->weights);
}

struct error *weights_are_too_large(const struct profile *profile, metric_id metric)
{
    return error_create("the values of '%s' are too large: they add up to more than 2^63",
                        metric_name(profile, metric));
}

struct error *weights_have_too_many_metrics(void)
{
    return error_create("the samples have more than %d metrics", WEIGHTS_MAX_METRICS);
}

static uint32_t find_row(struct recorded *recorded, const struct fact *fact)
{
    struct shortcut *shortcut = &recorded->shortcuts[fact->track];
    if (LIKELY(shortcut->rows && shortcut->rows[fact->stack]))
        return shortcut->rows[fact->stack] - 1;
    size_t known_rows = recorded->weights.rows.count, stack_count = recorded->profile->stacks.count;
    uint32_t row = table_intern(&recorded->weights.rows, {fact->track, fact->stack});
    shortcut->row_count += row == known_rows;
    if (shortcut->rows)
        shortcut->rows[fact->stack] = row + 1;
    else if (shortcut->row_count * MOST_STACKS_PER_ROW >= stack_count)
        shortcut->rows = NEW_ARRAY(uint32_t, stack_count);
    return row;
}

static void set_snapshot(struct recorded *recorded, uint32_t row, struct weight weight,
                         uint64_t time)
{
    struct snapshot_times *times = &recorded->set_at[weight.metric];
    vector_extend(times, row + 1);
    if (time >= times->items[row]) {
        times->items[row] = time;
        recorded->weights.columns.items[weight.metric].values.items[row] = weight.value;
    }
}

// Of a sample from before the chosen time, only the snapshots still stand.
static struct error *add_sample(struct recorded *recorded, const struct fact *fact, bool is_earlier)
{
    uint32_t row = find_row(recorded, fact);
    for (uint32_t i = 0; i < fact->weight_count; i++) {
        struct weight weight = fact->weights[i];
        struct weight_column *column = &recorded->weights.columns.items[weight.metric];
        if (UNLIKELY(row >= column->values.count)) {
            if (!column->values.count && ++recorded->metrics_in_use > WEIGHTS_MAX_METRICS)
                return weights_have_too_many_metrics();
            vector_extend(&column->values, row + 1);
        }
        int64_t *sum = &column->values.items[row];
        if (recorded->profile->metrics.items[weight.metric].kind == METRIC_SNAPSHOT)
            set_snapshot(recorded, row, weight, fact->time);
        else if (!is_earlier && __builtin_add_overflow(*sum, weight.value, sum))
            return weights_are_too_large(recorded->profile, weight.metric);
    }
    return NULL;
}

static bool has_snapshots(const struct profile *profile)
{
    for (metric_id metric = 1; metric < profile->metrics.count; metric++)
        if (profile->metrics.items[metric].kind == METRIC_SNAPSHOT && !is_series(profile, metric))
            return true;
    return false;
}

static struct error *scan_samples(struct recorded *recorded, struct profile *profile,
                                  const struct selection *selection)
{
    uint64_t from = has_snapshots(profile) ? 0 : selection->from;
    OWNED(scan) *scan =
        scan_create(profile, (struct scan_options){SCAN(FACT_SAMPLE), from, selection->until});
    struct fact clipped;
    struct weight room[FACT_MAX_WEIGHTS];
    for (const struct fact *fact; (fact = scan_next(scan));) {
        if (!selection_has_track(selection, fact->track))
            continue;
        bool is_earlier = false;
        if (selection_limits_time(selection)) {
            clipped = *fact;
            fact = &clipped;
            is_earlier = !selection_clip(selection, profile, &clipped, room);
        }
        TRY(add_sample(recorded, fact, is_earlier));
    }
    return scan_outcome(scan);
}

#define ROW_DROPPED UINT32_MAX
#define ROW_IDLE (UINT32_MAX - 1)

// By stack: itself without its innermost kernel frames, unless it has no other code.
static stack_id *find_user_stacks(const struct profile *profile)
{
    stack_id *user = NEW_ARRAY(stack_id, profile->stacks.count);
    for (stack_id id = 1; id < profile->stacks.count; id++) {
        const struct function *function = &profile->functions.items[stack_function(profile, id)];
        if (profile->modules.items[function->module].kind == MODULE_KERNEL)
            user[id] = user[profile->stacks.items[id].caller];
        else if (!(function->flags & FUNCTION_MARKER))
            user[id] = id;
    }
    return user;
}

// Adds the rows that the recorded ones turn into, and returns where each went. `ends` may give, by
// stack, a shorter one to put in its place.
static uint32_t *place_rows(struct weights *weights, const struct recorded *recorded,
                            const struct selection *selection, const stack_id *ends)
{
    AUTO_FREE bool *idle =
        selection->idle_apart ? stacks_under_marker(recorded->profile, MARKER_IDLE) : NULL;
    uint32_t *places = NEW_ARRAY(uint32_t, recorded->weights.rows.count), *place = places;
    FOR_EACH (row, &recorded->weights.rows) {
        stack_id shown = selection_stack(selection, row->stack);
        if (shown == STACK_DROPPED) {
            *place++ = ROW_DROPPED;
        } else if (idle && idle[row->stack]) {
            *place++ = ROW_IDLE;
        } else if (selection->stacks.count || ends) {
            shown = ends && ends[shown] ? ends[shown] : shown;
            *place++ = table_intern(&weights->rows, {row->track, shown});
        } else {
            *place++ = weights->rows.count;
            vector_push(&weights->rows, *row);
        }
    }
    return places;
}

// `size` grows by the sizes of the values; false if that overflows.
static bool add_column(struct weight_column *into, const struct weight_column *from,
                       const uint32_t *places, int64_t *size)
{
    for (size_t row = 0; row < from->values.count; row++) {
        int64_t value = from->values.items[row];
        if (places[row] == ROW_DROPPED)
            continue;
        if (!add_size(size, value))
            return false;
        if (places[row] == ROW_IDLE) {
            into->idle += value;
        } else {
            into->values.items[places[row]] += value;
            into->total += value;
        }
    }
    return true;
}

static struct error *add_columns(struct weights *weights, const struct recorded *recorded,
                                 const uint32_t *places, const uint32_t *wait_places)
{
    const struct profile *profile = recorded->profile;
    metric_id blocked = wait_places ? profile_find_metric(profile, "blocked") : 0;
    AUTO_FREE int64_t *sizes = NEW_ARRAY(int64_t, profile->metrics.count);
    size_t metrics_in_use = 0;
    for (metric_id part = 1; part < profile->metrics.count; part++) {
        const struct weight_column *from = &recorded->weights.columns.items[part];
        bool is_wait =
            blocked && (part == blocked || profile->metrics.items[part].part_of == blocked);
        for (metric_id whole = part; whole && from->values.count;
             whole = profile->metrics.items[whole].part_of) {
            struct weight_column *into = &weights->columns.items[whole];
            if (into->values.count < weights->rows.count && ++metrics_in_use > WEIGHTS_MAX_METRICS)
                return weights_have_too_many_metrics();
            vector_extend(&into->values, weights->rows.count);
            if (!add_column(into, from, is_wait ? wait_places : places, &sizes[whole]))
                return weights_are_too_large(profile, whole);
        }
    }
    return NULL;
}

static struct error *add_uncut_waits(struct weights *weights, const struct recorded *recorded,
                                     const uint32_t *places)
{
    metric_id waiting = profile_find_metric(recorded->profile, "waiting");
    if (!waiting)
        return NULL;
    int64_t size = 0;
    vector_extend(&weights->uncut_waits.values, weights->rows.count);
    return add_column(&weights->uncut_waits, &recorded->weights.columns.items[waiting], places,
                      &size)
               ? NULL
               : weights_are_too_large(recorded->profile, waiting);
}

// A stack that shrank has no growth. One that grew in some threads and shrank in others has the
// difference.
static void keep_only_gains(struct recorded *recorded)
{
    metric_id growth = profile_find_metric(recorded->profile, "growth-bytes");
    if (!growth)
        return;
    struct weight_column *column = &recorded->weights.columns.items[growth];
    const struct weight_row *rows = recorded->weights.rows.items;
    AUTO_FREE int64_t *gains = NEW_ARRAY(int64_t, recorded->profile->stacks.count);
    for (size_t row = 0; row < column->values.count; row++)
        add_saturating(&gains[rows[row].stack], column->values.items[row]);
    for (size_t row = 0; row < column->values.count; row++) {
        int64_t *gain = &gains[rows[row].stack], own = MIN(column->values.items[row], *gain);
        *gain -= column->values.items[row] = MAX(own, 0);
    }
}

struct error *weights_sum(struct weights *weights, struct profile *profile,
                          const struct selection *selection)
{
    CLEANUP(recorded_deinit)
    struct recorded recorded = {
        .profile = profile,
        .shortcuts = NEW_ARRAY(struct shortcut, profile->tracks.count),
        .set_at = NEW_ARRAY(struct snapshot_times, profile->metrics.count),
    };
    vector_extend(&recorded.weights.columns, profile->metrics.count);
    vector_extend(&weights->columns, profile->metrics.count);
    TRY(scan_samples(&recorded, profile, selection));
    keep_only_gains(&recorded);
    AUTO_FREE uint32_t *places = place_rows(weights, &recorded, selection, NULL);
    bool cuts_waits = selection->waits_end_in_user_code && profile_find_metric(profile, "blocked");
    AUTO_FREE stack_id *ends = cuts_waits ? find_user_stacks(profile) : NULL;
    AUTO_FREE uint32_t *wait_places = ends ? place_rows(weights, &recorded, selection, ends) : NULL;
    TRY(add_uncut_waits(weights, &recorded, places));
    return add_columns(weights, &recorded, places, wait_places);
}

bool weights_have(const struct weights *weights, metric_id metric)
{
    FOR_EACH (value, &weights->columns.items[metric].values)
        if (*value)
            return true;
    return false;
}
