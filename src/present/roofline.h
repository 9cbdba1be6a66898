// The roofline as text, as JSON and as a plot.
#pragma once

#include "analyse/roofline.h"
#include "base/json.h"

// These two write nothing for a profile without roofs.
void roofline_write_text(struct output *output, const struct study *study, size_t most_rows);
void roofline_write_json(struct json *json, const struct study *study);

struct plot_mark {
    function_id function;
    double x, y; // shares of the picture's width and height
};

struct plot_marks {
    VECTOR_FIELDS(struct plot_mark);
};

// A whole SVG file. `marks` gains where each function was drawn.
void roofline_write_svg(struct buffer *into, const struct roofline *roofline,
                        const struct profile *profile, struct plot_marks *marks);

// Three significant digits: 1.23 GB/s, 45.6 GFLOP/s.
void roofline_add_rate(struct buffer *into, double per_second, const char *unit);
