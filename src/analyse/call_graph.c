#include "analyse/call_graph.h"

#include "analyse/cycles.h"
#include "analyse/names.h"

struct builder {
    struct call_graph *graph;
    const struct study *study;
    metric_id calls;
    uint32_t *node_of; // by function
    struct call_tree tree;
    size_t function_count; // the cycles come after them
};

void call_graph_deinit(struct call_graph *graph)
{
    vector_deinit(&graph->nodes);
    table_deinit(&graph->edges);
}

static void add_functions(struct builder *builder)
{
    CLEANUP(tally_deinit) struct tally tally = {0};
    tally_build(&tally, builder->study, BY_FUNCTION);
    metric_id traced = study_find_metric(builder->study, "traced");
    for (uint32_t row = 0; row < tally.keys.count; row++) {
        function_id function = tally.keys.items[row].function;
        if (!function)
            continue;
        builder->node_of[function] = builder->function_count++;
        vector_push(&builder->graph->nodes,
                    {function, .cost = tally_cost(&tally, builder->study->metric, row),
                     .traced = tally_cost(&tally, traced, row),
                     .calls = tally_cost(&tally, builder->calls, row).self});
    }
}

static uint32_t edge_between(struct builder *builder, function_id caller, function_id callee)
{
    if (!caller || !callee)
        return NOT_FOUND;
    return table_intern_by(&builder->graph->edges, ends,
                           {{builder->node_of[caller], builder->node_of[callee]}});
}

static void add_edges_of_stacks(struct builder *builder)
{
    struct call_tree *tree = &builder->tree;
    const struct call_node *nodes = tree->nodes.items;
    AUTO_FREE uint32_t *edges = NEW_ARRAY(uint32_t, tree->nodes.count);
    call_tree_weigh(tree, &builder->study->weights, builder->calls);
    for (node_id id = 0; id < tree->nodes.count; id++) {
        edges[id] = edge_between(builder, nodes[nodes[id].place.parent].place.function,
                                 nodes[id].place.function);
        if (edges[id] != NOT_FOUND)
            builder->graph->edges.items[edges[id]].calls += nodes[id].self;
    }
    AUTO_FREE bool *outermost = call_tree_outermost(tree, edges, builder->graph->edges.count);
    call_tree_weigh(tree, &builder->study->weights, builder->study->metric);
    for (node_id id = 0; id < tree->nodes.count; id++) {
        if (edges[id] == NOT_FOUND)
            continue;
        struct cost *cost = &builder->graph->edges.items[edges[id]].cost;
        cost->self += nodes[id].self;
        cost->total += outermost[id] ? nodes[id].total : 0;
    }
}

static void add_edges_of_arcs(struct builder *builder)
{
    const struct study *study = builder->study;
    for (size_t row = 0; row < study->arcs.rows.count; row++) {
        const struct arc *arc = &study->arcs.rows.items[row];
        uint32_t found = edge_between(builder, stack_function(study->profile, arc->caller),
                                      stack_function(study->profile, arc->callee));
        if (found == NOT_FOUND)
            continue;
        struct graph_edge *edge = &builder->graph->edges.items[found];
        edge->calls += column_get(&study->arcs.columns.items[builder->calls], row);
        edge->cost.total += column_get(&study->arcs.columns.items[study->metric], row);
    }
}

// Until the nodes are sorted, a cycle's number is the index of its node plus one.
static void find_cycles(struct call_graph *graph)
{
    size_t count = graph->nodes.count;
    AUTO_VECTOR(struct edge) edges = {0};
    FOR_EACH (edge, &graph->edges)
        vector_push(&edges, {edge->ends.caller, edge->ends.callee});
    AUTO_FREE uint32_t *leaders = cycles_find(edges.items, edges.count, count);
    for (uint32_t node = 0; node < count; node++) {
        if (leaders[node] == node)
            continue;
        if (!graph->nodes.items[leaders[node]].cycle) {
            vector_push(&graph->nodes, {.cycle = graph->nodes.count + 1});
            graph->nodes.items[leaders[node]].cycle = graph->nodes.count;
        }
        graph->nodes.items[node].cycle = graph->nodes.items[leaders[node]].cycle;
    }
    graph->cycle_count = graph->nodes.count - count;
}

// The node of its cycle, or itself.
static struct graph_node *whole_of(const struct call_graph *graph, uint32_t node)
{
    uint32_t cycle = graph->nodes.items[node].cycle;
    return &graph->nodes.items[cycle ? cycle - 1 : node];
}

// A stack that leaves a cycle never comes back to it, so nothing counts twice.
static void sum_cycles(const struct builder *builder)
{
    struct call_graph *graph = builder->graph;
    for (uint32_t index = 0; index < builder->function_count; index++) {
        struct graph_node *node = &graph->nodes.items[index], *whole = whole_of(graph, index);
        if (whole == node)
            continue;
        whole->calls += node->calls;
        whole->cost.self += node->cost.self;
        add_saturating(&whole->cost.total, node->cost.self);
    }
    FOR_EACH (edge, &graph->edges) {
        struct graph_node *caller = whole_of(graph, edge->ends.caller);
        if (edge->ends.caller == edge->ends.callee)
            graph->nodes.items[edge->ends.callee].inner_calls += edge->calls;
        if (caller->function)
            continue;
        if (caller == whole_of(graph, edge->ends.callee))
            caller->inner_calls += edge->calls;
        else
            add_saturating(&caller->cost.total, edge->cost.total);
    }
}

static void divide_costs_of_arcs(struct call_graph *graph)
{
    FOR_EACH (edge, &graph->edges) {
        struct cost whole = whole_of(graph, edge->ends.callee)->cost;
        double share = whole.total ? (double)whole.self / (double)whole.total : 0;
        edge->cost.self = share >= 0 && share < 1 ? (int64_t)((double)edge->cost.total * share)
                                                  : edge->cost.total;
    }
}

static int costliest_first(const void *left, const void *right, void *context)
{
    const struct builder *builder = context;
    const struct graph_node *nodes = builder->graph->nodes.items;
    const struct graph_node *a = &nodes[*(const uint32_t *)left];
    const struct graph_node *b = &nodes[*(const uint32_t *)right];
    const struct profile *profile = builder->study->profile;
    // Of two that cost the same, the caller has less of its own.
    return COMPARE(b->cost.total, a->cost.total)        ?: COMPARE(!b->function, !a->function)
           ?: COMPARE(a->cost.self, b->cost.self)       ?: COMPARE(b->calls, a->calls)
           ?: strcmp(function_name(profile, a->function), function_name(profile, b->function))
           ?: COMPARE(a, b);
}

static void sort_nodes(struct builder *builder)
{
    struct call_graph *graph = builder->graph;
    size_t count = graph->nodes.count;
    AUTO_FREE uint32_t *order = NEW_ARRAY(uint32_t, count);
    AUTO_FREE uint32_t *places = NEW_ARRAY(uint32_t, count);
    AUTO_FREE uint32_t *numbers = NEW_ARRAY(uint32_t, count + 1);
    for (uint32_t i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, count, sizeof *order, costliest_first, builder);
    struct graph_node *sorted = NEW_ARRAY(struct graph_node, graph->nodes.capacity);
    for (uint32_t i = 0, cycles = 0; i < count; i++) {
        places[order[i]] = i;
        sorted[i] = graph->nodes.items[order[i]];
        if (!sorted[i].function)
            numbers[sorted[i].cycle] = ++cycles;
    }
    free(graph->nodes.items);
    graph->nodes.items = sorted;
    FOR_EACH (node, &graph->nodes)
        node->cycle = numbers[node->cycle];
    FOR_EACH (edge, &graph->edges)
        edge->ends = (struct graph_ends){places[edge->ends.caller], places[edge->ends.callee]};
}

void call_graph_build(struct call_graph *graph, const struct study *study)
{
    AUTO_FREE uint32_t *node_of = NEW_ARRAY(uint32_t, study->profile->functions.count);
    struct builder builder = {graph, study, study_find_metric(study, "calls"), node_of};
    add_functions(&builder);
    call_tree_build(&builder.tree, study->profile, &study->weights, (struct call_tree_options){0});
    add_edges_of_stacks(&builder);
    call_tree_deinit(&builder.tree);
    add_edges_of_arcs(&builder);
    find_cycles(graph);
    sum_cycles(&builder);
    if (study->arcs.rows.count)
        divide_costs_of_arcs(graph);
    sort_nodes(&builder);
}
