// Samples, and the stacks that they use.
#include "analyse/names.h"
#include "present/page/cells.h"
#include "present/page/packing.h"
#include "present/units.h"

#define STACKS_PER_DETAIL 2
#define MOST_ACTIVITY_ROWS ((size_t)1 << 18)

struct snapshot {
    struct {
        track_id track;
        stack_id stack;
        uint64_t metric;
    } key;
    int64_t value;
};

struct sampling {
    struct packing *packing;
    struct page_stacks stacks;
    struct cells samples;
    struct cells activity; // without stacks, and so finer; used once `samples` is full
    bool *is_idle;         // by stack, or NULL
    bool has_snapshots;
    TABLE(struct snapshot) snapshots;
};

static void sampling_deinit(struct sampling *sampling)
{
    page_stacks_deinit(&sampling->stacks);
    cells_deinit(&sampling->samples);
    cells_deinit(&sampling->activity);
    table_deinit(&sampling->snapshots);
    free(sampling->is_idle);
}

static bool has_snapshots(const struct packing *packing)
{
    for (metric_id metric = 1; metric < packing->study.weights.columns.count; metric++)
        if (packing->profile->metrics.items[metric].kind == METRIC_SNAPSHOT &&
            packing->study.weights.columns.items[metric].values.count)
            return true;
    return false;
}

// Turns each snapshot into its change, which adds up like any other weight. Of a sample from before
// the chosen time, only those count. `fact->weights` may be `room`.
static void take_changes(struct sampling *sampling, struct fact *fact, struct weight *room,
                         bool is_earlier)
{
    for (uint32_t i = 0; i < fact->weight_count; i++) {
        struct weight weight = room[i] = fact->weights[i];
        if (sampling->packing->profile->metrics.items[weight.metric].kind == METRIC_SNAPSHOT) {
            size_t row = table_intern_by(&sampling->snapshots, key,
                                         {{fact->track, fact->stack, weight.metric}});
            int64_t *last = &sampling->snapshots.items[row].value;
            room[i].value = (int64_t)((uint64_t)weight.value - *last);
            *last = weight.value;
        } else if (is_earlier) {
            room[i].value = 0;
        }
    }
    fact->weights = room;
}

static struct cell cell_of(struct sampling *sampling, const struct fact *fact, stack_id stack)
{
    struct time_range window = sampling->packing->window;
    uint64_t time = MIN(MAX(fact->time, window.start), window.end - 1);
    uint64_t duration = time == fact->time ? MIN(fact->duration, window.end - time) : 0;
    return (struct cell){time, duration, fact->track, page_stacks_row(&sampling->stacks, stack)};
}

static void add_cell(struct sampling *sampling, struct cell cell, const struct fact *fact)
{
    struct cells *samples = &sampling->samples, *activity = &sampling->activity;
    if (!activity->slice && samples->rows.count >= samples->limit) {
        activity->slice = cells_finest_slice(activity);
        cells_add_all(activity, samples, false);
    }
    cells_add(samples, cell, fact->weights, fact->weight_count);
    cell.stack = 0;
    if (activity->slice)
        cells_add(activity, cell, fact->weights, fact->weight_count);
}

static void add_sample(struct sampling *sampling, struct fact fact)
{
    const struct selection *selection = sampling->packing->selection;
    stack_id shown = selection_stack(selection, fact.stack);
    if (shown == STACK_DROPPED || !selection_has_track(selection, fact.track) ||
        (sampling->is_idle && sampling->is_idle[fact.stack]))
        return;
    struct weight room[FACT_MAX_WEIGHTS];
    bool is_earlier = !selection_clip(selection, sampling->packing->profile, &fact, room);
    if (sampling->has_snapshots)
        take_changes(sampling, &fact, room, is_earlier);
    else if (is_earlier)
        return;
    add_cell(sampling, cell_of(sampling, &fact, shown), &fact);
}

static struct error *scan_samples(struct sampling *sampling)
{
    const struct selection *selection = sampling->packing->selection;
    struct scan_options options = {SCAN(FACT_SAMPLE), sampling->has_snapshots ? 0 : selection->from,
                                   selection->until, .in_time_order = sampling->has_snapshots};
    OWNED(scan) *scan = scan_create(sampling->packing->profile, options);
    for (const struct fact *fact; (fact = scan_next(scan));)
        add_sample(sampling, *fact);
    return scan_outcome(scan);
}

// A metric that counts the calls themselves is shown as the callee's own cost.
static void add_calls(struct sampling *sampling)
{
    const struct study *study = &sampling->packing->study;
    FOR_EACH (metric, &study->metrics) {
        const struct weight_column *column = &study->arcs.columns.items[*metric];
        for (size_t i = 0; study_counts_calls(study, *metric) && i < column->values.count; i++) {
            struct arc arc = study->arcs.rows.items[i];
            struct weight weight = {*metric, column->values.items[i]};
            struct fact fact = {FACT_SAMPLE, arc.track, .weights = &weight, .weight_count = 1};
            add_cell(sampling, cell_of(sampling, &fact, arc.callee), &fact);
        }
    }
}

static void pack_cells(struct packing *packing, const char *key, const struct cells *cells)
{
    json_begin_object(&packing->packet->json, key);
    cells_pack(cells, packing->packet, packing->origin);
    json_end_object(&packing->packet->json);
}

static void pack_stacks(struct packet *packet, const struct page_stacks *stacks)
{
    json_begin_object(&packet->json, "stacks");
    PACKET_COLUMN(packet, "caller", COLUMN_DELTAS, &stacks->rows, row->caller);
    PACKET_COLUMN(packet, "frame", COLUMN_PLAIN, &stacks->rows, row->frame);
    json_end_object(&packet->json);
}

static void tell_of_slices(struct packing *packing, uint64_t slice)
{
    if (!slice || packing->window.end - packing->window.start == 1)
        return;
    CLEANUP(buffer_deinit) struct buffer width = {0};
    units_time(&width, (double)slice);
    packing->is_abridged = true;
    packing_omit(packing, REMEDY_SERVE,
                 "there are too many samples for one page, so they are added up in slices of %s",
                 buffer_string(&width));
}

static void tell_of_short_stacks(struct packing *packing, const struct page_stacks *stacks)
{
    if (stacks->least_share == 0)
        return;
    packing->is_abridged = true;
    packing_omit(packing, REMEDY_SERVE,
                 "there are too many stacks for one page, so the lightest have " MARKER_OMITTED
                 " in place of some callers; own costs are exact, but totals may be too low");
}

static void tell_of_idling(struct packing *packing)
{
    if (packing->study.weights.columns.items[packing->selection->metric].idle)
        packing_omit(packing, "", "samples of idle CPUs are left out");
}

struct error *pack_samples(struct packing *packing)
{
    struct profile *profile = packing->profile;
    CLEANUP(sampling_deinit)
    struct sampling sampling = {
        .packing = packing,
        .samples = {.profile = profile, packing->window, packing->detail},
        .activity = {.profile = profile, packing->window, MOST_ACTIVITY_ROWS},
        .is_idle = stacks_under_marker(profile, MARKER_IDLE),
        .has_snapshots = has_snapshots(packing),
    };
    page_stacks_init(&sampling.stacks, profile, &packing->study.weights,
                     STACKS_PER_DETAIL * packing->detail);
    TRY(scan_samples(&sampling));
    add_calls(&sampling);
    pack_arcs(packing, &sampling.stacks);
    pack_cells(packing, "samples", &sampling.samples);
    if (sampling.activity.slice)
        pack_cells(packing, "activity", &sampling.activity);
    json_integer(&packing->packet->json, "slice", (int64_t)sampling.samples.slice);
    json_integer(&packing->packet->json, "firstSlice",
                 (int64_t)(packing->window.start - packing->origin));
    pack_stacks(packing->packet, &sampling.stacks);
    tell_of_slices(packing, sampling.samples.slice);
    tell_of_short_stacks(packing, &sampling.stacks);
    tell_of_idling(packing);
    return NULL;
}
