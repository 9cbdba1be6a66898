// Trace viewers draw spans, and few draw samples. So samples become a flame chart of spans.
#pragma once

#include "base/output.h"
#include "formats/timeline.h"

struct chrome_bar {
    uint64_t start, end;
    function_id function;
};

struct chrome_chart {
    const struct profile *profile;
    const struct call_tree *tree;
    uint64_t fixed_length; // of a sample; 0 if that follows from its weight
    double length_of_unit;
    VECTOR(char *) quoted_names; // by function

    VECTOR(struct chrome_bar) bars; // of one thread; a caller's comes before its callees'
    VECTOR(size_t) bar_of_node;     // plus one, while it is open
    node_id innermost;
    VECTOR(node_id) path;
};

// Fills a zeroed one, for a timeline that is arranged.
void chrome_chart_init(struct chrome_chart *chart, const struct profile *profile,
                       const struct timeline *timeline, metric_id metric);
void chrome_chart_deinit(struct chrome_chart *chart);
// Adds events to a JSON list that has one already.
void chrome_chart_write(struct chrome_chart *chart, const struct steps *steps, uint32_t pid,
                        uint32_t tid, struct output *output);
