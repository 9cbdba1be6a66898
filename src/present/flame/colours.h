// The colours of a flame graph. A colour is 0xRRGGBB.
#pragma once

#include "present/flame/layout.h"

// A label without the `_[k]`, `_[j]`, `_[i]` or `_[w]` that steers its colour.
struct flame_name {
    const char *text; // it has no NUL at `length` if there is a mark
    size_t length;
    char mark; // or 0
};

struct flame_name flame_name_of(struct interned_string label);

struct flame_legend_entry {
    const char *meaning;
    uint32_t colour;
};

struct flame_colours {
    VECTOR(uint32_t) fills; // by box
    VECTOR(struct flame_legend_entry) legend;
    uint32_t background;
};

// Fills zeroed colours, and brings the file of `palette_path` up to date.
MUST_USE struct error *flame_colour(struct flame_colours *colours,
                                    const struct flame_layout *layout,
                                    const struct flame_subject *subject,
                                    const struct flame_options *options);
void flame_colours_deinit(struct flame_colours *colours);
