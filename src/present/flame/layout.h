// Where the frames of a flame graph lie, in units of weight.
#pragma once

#include "present/flame/flame.h"

struct flame_box {
    uint32_t text, kind; // of its label
    uint32_t depth;
    bool has_vanished;
    int64_t start, weight, self;
    int64_t baseline, baseline_self;
};

struct flame_layout {
    struct string_table texts;
    VECTOR(struct flame_box) boxes; // depth first, from the left
    int64_t total;                  // what shares are of
    int64_t extent;                 // what the full width stands for
    int64_t least_drawn;            // lighter boxes appear only by zooming
    bool is_partial;                // there were still lighter ones, which are left out
    bool is_comparison;
};

struct flame_limits {
    int64_t total;      // the least that the root may weigh
    double least_share; // of the width, for a frame to be drawn
    bool keeps_detail;  // it keeps some of those that are not
};

void flame_layout_deinit(struct flame_layout *layout);

// Both fill a zeroed layout, from weights that are not negative.
// Equal stacks are merged, and callees are in the order of their names.
MUST_USE struct error *flame_lay_out_graph(struct flame_layout *layout,
                                           const struct flame_subject *subject,
                                           const struct flame_options *options,
                                           struct flame_limits limits);
// Samples stay in their order, thread by thread, and only neighbours are merged.
MUST_USE struct error *flame_lay_out_chart(struct flame_layout *layout,
                                           const struct flame_subject *subject,
                                           const struct flame_options *options,
                                           struct flame_limits limits);

// For those two: how many frames weigh how much, by powers of two.
struct flame_census {
    size_t counts[64];
};

// Sets `least_drawn` from `extent`.
void flame_set_least_drawn(struct flame_layout *layout, struct flame_limits limits);
// What a frame must weigh to be worth finding, before it is known how many there are.
int64_t flame_least_sought(const struct flame_layout *layout, struct flame_limits limits);
// What it must weigh to be kept, so that the file stays small.
int64_t flame_least_kept(const struct flame_layout *layout, const struct flame_census *census,
                         struct flame_limits limits);

static inline void flame_count(struct flame_census *census, const struct flame_layout *layout,
                               int64_t weight)
{
    if (weight > 0 && weight < layout->least_drawn)
        census->counts[63 - __builtin_clzll(weight)]++;
}

static inline bool flame_box_is_drawn(const struct flame_layout *layout,
                                      const struct flame_box *box)
{
    return box->weight >= layout->least_drawn || !box->depth;
}

// How its own weight changed, in a comparison.
static inline int64_t flame_box_change(const struct flame_box *box)
{
    return box->has_vanished ? -box->self : box->self - box->baseline_self;
}
