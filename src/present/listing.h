// An annotation as rows to show, for the text report and the browser alike.
#pragma once

#include "analyse/annotation.h"
#include "present/terminal.h"

enum listing_view {
    LISTING_SOURCE,
    LISTING_ASSEMBLY, // each run of instructions under its source line
};

struct listing_row {
    const char *place; // a line number, an address or ""
    const char *text;
    enum style style;
    struct cost cost;
    const struct annotated_line *line;               // or NULL
    const struct annotated_instruction *instruction; // or NULL
};

// None of its text is escaped.
struct listing {
    VECTOR(struct listing_row) rows;
    VECTOR(const char *) remarks; // what is missing or doubtful, and what to do about it
    size_t place_width;
    struct arena storage;
};

// Fills a zeroed listing, which points into the annotation.
void listing_init(struct listing *listing, const struct profile *profile,
                  const struct annotation *annotation, enum listing_view view);
void listing_deinit(struct listing *listing);

// Adds a part of the function's total cost as a percentage, or nothing for none.
void listing_add_share(struct buffer *into, const struct annotation *annotation, int64_t part);
// The larger the share, the more it stands out.
enum style listing_heat(double share);
