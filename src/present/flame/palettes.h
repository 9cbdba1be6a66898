// The colour that a palette gives to a frame.
#pragma once

#include "present/flame/colours.h"

// `shade`, from 0 to 1, varies it within its family, so that neighbours stand apart.
uint32_t palette_colour(enum flame_palette palette, struct flame_name name, enum code_kind kind,
                        double shade);
// From -1 for the most shrinkage to 1 for the most growth.
uint32_t palette_change_colour(double change);

// By a name that --bgcolors takes, or else NULL for that of the palette.
MUST_USE struct error *palette_background(const char *name, enum flame_palette palette,
                                          uint32_t *colour);
// `#rrggbb` or `rgb(r,g,b)`.
bool palette_parse_colour(const char *text, uint32_t *colour);
