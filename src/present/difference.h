// The views of `sonde diff`, as text and as JSON.
#pragma once

#include "analyse/difference.h"
#include "analyse/fold_labels.h"
#include "base/json.h"

struct difference_view {
    const char *before_name, *after_name;
    size_t most_rows; // 0 for all
    bool shows_noise; // list the functions whose change is within noise too
    bool full_names;
};

void difference_write_text(struct output *output, const struct difference *difference,
                           const struct difference_view *view);
// Frames are coloured only where the function's change is real.
MUST_USE struct error *difference_write_flame(struct output *output,
                                              const struct difference *difference,
                                              const struct difference_view *view,
                                              enum fold_style style);
// Adds the members to an open object, with all functions if `most_rows` is 0.
void difference_add_json(struct json *json, const struct difference *difference, size_t most_rows);

// "1.20 s to 1.44 s (+20.0%)", in the difference's metric.
void difference_describe(struct buffer *into, const struct difference *difference,
                         struct change change);
