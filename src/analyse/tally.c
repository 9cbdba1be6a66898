#include "analyse/tally.h"

#include "analyse/cycles.h"
#include "analyse/names.h"

#define NO_ROW NOT_FOUND

void tally_deinit(struct tally *tally)
{
    table_deinit(&tally->keys);
    FOR_EACH (costs, &tally->costs)
        free(*costs);
    vector_deinit(&tally->costs);
}

// By track: the part of a key that it decides.
static struct tally_key *keys_of_tracks(const struct profile *profile, unsigned by)
{
    struct tally_key *keys = NEW_ARRAY(struct tally_key, profile->tracks.count);
    AUTO_FREE track_id *namesakes = by & BY_THREAD_NAME ? tracks_first_of_name(profile) : NULL;
    for (track_id track = 1; track < profile->tracks.count; track++) {
        keys[track].thread = by & BY_THREAD ? track : namesakes ? namesakes[track] : 0;
        keys[track].process = by & BY_PROCESS ? track_ancestor(profile, track, TRACK_PROCESS) : 0;
    }
    return keys;
}

static uint32_t find_row(struct tally *tally, const struct profile *profile, struct tally_key key,
                         function_id function, site_id line)
{
    if (tally->stand_ins)
        function = tally->stand_ins[function];
    if (tally->by & (BY_FUNCTION | BY_LINE))
        key.function = function;
    if (tally->by & BY_ANY_CODE)
        key.module = profile->functions.items[function].module;
    key.line = line;
    return table_intern(&tally->keys, key);
}

// `rows` says for each node which row it counts for. A node that is no call has a cost of its own
// only for samples without a stack.
static void sum_tree(struct tally *tally, const struct study *study, struct call_tree *tree,
                     const uint32_t *rows, const uint32_t *stackless_rows)
{
    vector_extend(&tally->costs, study->weights.columns.count);
    AUTO_FREE bool *outermost = call_tree_outermost(tree, rows, tally->keys.count);
    FOR_EACH (metric, &study->metrics) {
        struct cost *costs = NEW_ARRAY(struct cost, tally->keys.count);
        tally->costs.items[*metric] = costs;
        call_tree_weigh(tree, &study->weights, *metric);
        for (node_id id = 0; id < tree->nodes.count; id++) {
            const struct call_node *node = &tree->nodes.items[id];
            if (rows[id] != NO_ROW) {
                costs[rows[id]].self += node->self;
                costs[rows[id]].total += outermost[id] ? node->total : 0;
            } else if (stackless_rows && node->self) {
                costs[stackless_rows[id]].self += node->self;
                costs[stackless_rows[id]].total += node->self;
            }
        }
    }
}

static uint32_t row_of_stack(struct tally *tally, struct profile *profile, struct tally_key key,
                             stack_id stack)
{
    const struct frame *frame = &profile->frames.items[profile->stacks.items[stack].frame];
    struct site site = profile->sites.items[frame->site];
    site.caller = 0;
    site_id line = tally->by & BY_LINE ? profile_site(profile, site) : 0;
    return find_row(tally, profile, key, site.function, line);
}

static void add_arc_costs(struct cost *costs, size_t row_count, const struct weight_column *column,
                          const struct edge *edges, const uint32_t *cycles)
{
    AUTO_FREE int64_t *cycle_costs = NEW_ARRAY(int64_t, row_count);
    for (size_t row = 0; row < row_count; row++)
        cycle_costs[cycles[row]] += costs[row].self;
    for (size_t arc = 0; arc < column->values.count; arc++) {
        struct edge edge = edges[arc];
        if (edge.from != edge.to)
            add_saturating(&costs[edge.from].total, column->values.items[arc]);
        if (cycles[edge.from] != cycles[edge.to])
            add_saturating(&cycle_costs[cycles[edge.from]], column->values.items[arc]);
    }
    for (size_t row = 0; row < row_count; row++)
        costs[row].total = MIN(costs[row].total, cycle_costs[cycles[row]]);
}

static void sum_arcs(struct tally *tally, const struct study *study, const struct edge *edges)
{
    size_t row_count = tally->keys.count;
    AUTO_FREE uint32_t *cycles = cycles_find(edges, study->arcs.rows.count, row_count);
    FOR_EACH (metric, &study->metrics) {
        struct cost *costs = tally->costs.items[*metric];
        const struct weight_column *column = &study->arcs.columns.items[*metric];
        if (study_counts_calls(study, *metric)) {
            for (size_t arc = 0; arc < column->values.count; arc++)
                costs[edges[arc].to].total = costs[edges[arc].to].self += column->values.items[arc];
        } else {
            add_arc_costs(costs, row_count, column, edges, cycles);
            for (size_t row = 0; row < row_count; row++)
                costs[row].total = MIN(costs[row].total, study_total(study, *metric));
        }
    }
}

void tally_build(struct tally *tally, const struct study *study, unsigned by)
{
    struct profile *profile = study->profile;
    tally->by = by;
    AUTO_FREE struct tally_key *track_keys = keys_of_tracks(profile, by);
    AUTO_VECTOR(struct edge) edges = {0};
    FOR_EACH (arc, &study->arcs.rows)
        vector_push(&edges, {row_of_stack(tally, profile, track_keys[arc->track], arc->caller),
                             row_of_stack(tally, profile, track_keys[arc->track], arc->callee)});

    CLEANUP(call_tree_deinit) struct call_tree tree = {0};
    enum call_roots roots = by & BY_ANY_TRACK ? ROOTS_BY_THREAD : ROOTS_MERGED;
    call_tree_build(&tree, profile, &study->weights,
                    (struct call_tree_options){roots, by & BY_LINE});
    AUTO_FREE track_id *tracks = NEW_ARRAY(track_id, tree.nodes.count);
    AUTO_FREE uint32_t *rows = NEW_ARRAY(uint32_t, tree.nodes.count);
    AUTO_FREE uint32_t *stackless_rows = NEW_ARRAY(uint32_t, tree.nodes.count);
    for (node_id id = 0; id < tree.nodes.count; id++) {
        struct call_place place = tree.nodes.items[id].place;
        tracks[id] = place.track ? place.track : tracks[place.parent];
        rows[id] = find_row(tally, profile, track_keys[tracks[id]], place.function, place.line);
        if (!call_tree_is_call(&tree, id)) {
            stackless_rows[id] = rows[id];
            rows[id] = NO_ROW;
        }
    }
    sum_tree(tally, study, &tree, rows, stackless_rows);
    if (edges.count)
        sum_arcs(tally, study, edges.items);
}

// The row for a call, if the function is at the end of it that is asked about.
static uint32_t neighbour_row(struct tally *tally, const struct profile *profile,
                              function_id function, bool callers, function_id caller,
                              function_id callee)
{
    if (function != (callers ? callee : caller))
        return NO_ROW;
    return find_row(tally, profile, (struct tally_key){0}, callers ? caller : callee, 0);
}

static void tally_neighbours(struct tally *tally, const struct study *study, struct call_tree *tree,
                             function_id function, bool callers)
{
    const struct profile *profile = study->profile;
    tally->by = BY_FUNCTION;
    AUTO_VECTOR(uint32_t) arc_rows = {0};
    FOR_EACH (arc, &study->arcs.rows)
        vector_push(&arc_rows, neighbour_row(tally, profile, function, callers,
                                             stack_function(profile, arc->caller),
                                             stack_function(profile, arc->callee)));
    AUTO_FREE uint32_t *rows = NEW_ARRAY(uint32_t, tree->nodes.count);
    for (node_id id = 0; id < tree->nodes.count; id++) {
        struct call_place place = tree->nodes.items[id].place;
        function_id caller = tree->nodes.items[place.parent].place.function;
        rows[id] = place.parent
                       ? neighbour_row(tally, profile, function, callers, caller, place.function)
                       : NO_ROW;
    }
    sum_tree(tally, study, tree, rows, NULL);
    FOR_EACH (metric, &study->metrics)
        for (size_t arc = 0; arc < arc_rows.count; arc++)
            if (arc_rows.items[arc] != NO_ROW)
                add_saturating(&tally->costs.items[*metric][arc_rows.items[arc]].total,
                               column_get(&study->arcs.columns.items[*metric], arc));
}

void tally_callers(struct tally *tally, const struct study *study, struct call_tree *tree,
                   function_id function)
{
    tally_neighbours(tally, study, tree, function, true);
}

void tally_callees(struct tally *tally, const struct study *study, struct call_tree *tree,
                   function_id function)
{
    tally_neighbours(tally, study, tree, function, false);
}

static int largest_first(const void *left, const void *right)
{
    const struct ranked_row *a = left, *b = right;
    if (a->first != b->first)
        return COMPARE(b->first, a->first);
    if (a->second != b->second)
        return COMPARE(b->second, a->second);
    int order = strcmp(a->name, b->name);
    return order ? order : COMPARE(a->row, b->row);
}

static bool has_any_cost(const struct tally *tally, const struct study *study, uint32_t row)
{
    FOR_EACH (metric, &study->metrics) {
        struct cost cost = tally_cost(tally, *metric, row);
        if (cost.self || cost.total)
            return true;
    }
    return false;
}

void tally_rank(const struct tally *tally, const struct study *study, bool by_total,
                struct ranking *ranking)
{
    for (uint32_t row = 0; row < tally->keys.count; row++) {
        struct cost cost = tally_cost(tally, study->metric, row);
        int64_t self = llabs(cost.self), total = llabs(cost.total);
        if (has_any_cost(tally, study, row))
            vector_push(ranking, {row, by_total ? total : self, by_total ? self : total,
                                  function_name(study->profile, tally->keys.items[row].function)});
    }
    vector_sort(ranking, largest_first);
}
