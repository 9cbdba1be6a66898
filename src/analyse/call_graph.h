// Who calls whom, how often and at what cost: what gprof's two tables show.
//
// With stacks, every figure is measured. With arcs in their place, the cost of a call is divided
// into its own and its callees' as the called function's is.
#pragma once

#include "analyse/tally.h"

struct graph_node {
    function_id function; // 0 for a cycle as a whole
    uint32_t cycle;       // numbered from 1, the costliest first; 0 if it is in none
    struct cost cost;
    struct cost traced; // wall time, in a trace
    int64_t calls;
    int64_t inner_calls; // those of them that come from itself
};

struct graph_edge {
    struct graph_ends {
        uint32_t caller, callee;
    } ends;
    int64_t calls;
    struct cost cost; // of the callee, in these calls
};

struct call_graph {
    VECTOR(struct graph_node) nodes; // by total cost, the largest first
    TABLE(struct graph_edge) edges;  // between functions
    size_t cycle_count;
};

// Fills a zeroed one, with costs in the study's metric. The study must have the metric `calls`.
void call_graph_build(struct call_graph *graph, const struct study *study);
void call_graph_deinit(struct call_graph *graph);
