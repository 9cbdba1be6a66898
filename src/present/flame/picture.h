// All that is needed to write a flame graph's SVG, and the parts that write it.
#pragma once

#include "present/flame/attributes.h"
#include "present/flame/colours.h"

#define FLAME_MARGIN 10

// How weights are worded.
struct flame_unit {
    enum metric_unit scale; // times and sizes are rounded; anything else is a count
    const char *name;       // of what is counted
    double factor;          // from a stored weight to what is shown
    int decimals;
};

struct flame_picture {
    struct flame_options options; // with the defaults filled in
    bool fills_window, follows_theme;
    bool is_ascii; // other characters are written by their numbers
    struct flame_unit unit;
    struct flame_layout layout;
    struct flame_colours colours;
    struct flame_attributes attributes;
    double height, root_top;
    struct output *output;
};

// The whole document.
void flame_draw(struct flame_picture *picture);
// The frames as elements, and then as data for the script.
void flame_draw_frames(const struct flame_picture *picture);

void flame_add_text(const struct flame_picture *picture, const char *text, size_t length);
void flame_add_attribute(const struct flame_picture *picture, const char *key, const char *value);
void flame_add_colour(struct buffer *into, uint32_t colour);
void flame_add_amount(struct buffer *into, const struct flame_unit *unit, int64_t weight);

extern const char *const flame_style, *const flame_scripts[]; // the scripts end with NULL
