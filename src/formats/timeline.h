// The selected samples one by one, in one metric, for the formats that keep their order.
#pragma once

#include "analyse/call_tree.h"

struct step {
    uint64_t time;
    int64_t weight;
    uint32_t row; // of the weights, which has its track and stack
    node_id node; // after timeline_arrange(); never the root
};

struct steps {
    VECTOR_FIELDS(struct step);
};

struct timeline {
    struct weights weights;
    // In time order. Where the samples have no times, or the metric is a snapshot, there is one
    // for each row, at the start of the recording.
    struct steps steps;
    bool has_times;

    struct call_tree tree;
    VECTOR(struct steps) of_track; // they take the place of `steps`
};

void timeline_deinit(struct timeline *timeline);
// Fills a zeroed timeline. Negative weights are an error, since nothing lasts less than no time.
MUST_USE struct error *timeline_read(struct timeline *timeline, struct profile *profile,
                                     const struct selection *selection,
                                     attribute_id attributes_to_skip);
// Builds the tree, and deals the steps out to their tracks.
void timeline_arrange(struct timeline *timeline, struct profile *profile,
                      struct call_tree_options options);
// The usual time from a sample to the next on its track, or 0. It needs timeline_arrange().
uint64_t timeline_interval(const struct timeline *timeline);
