// A table of text. Name the columns, add the cells row by row, and write it.
//
// A column whose cells are all empty is left out. On a terminal, columns of text give way until
// the table fits; elsewhere nothing is shortened.
#pragma once

#include "present/terminal.h"
#include "profile/profile.h"

enum column_kind {
    COLUMN_NUMBER, // to the right, and never shortened
    COLUMN_TEXT,
    COLUMN_ASIDE, // text that is left out before any other is shortened
    COLUMN_BAR,   // only where there is colour and room
};

struct sheet {
    struct buffer cell; // the cell being built, not yet escaped
    struct buffer text;
    VECTOR(struct sheet_column {
        const char *title;
        enum column_kind kind;
        size_t width;
    }) columns;
    VECTOR(struct sheet_cell {
        size_t end;
        enum style style;
    }) cells;
};

void sheet_deinit(struct sheet *sheet);
void sheet_column(struct sheet *sheet, const char *title, enum column_kind kind);
void sheet_write(struct sheet *sheet, struct output *output);

// Each of these ends a cell, with what `cell` holds at its start.
void sheet_end_cell(struct sheet *sheet, enum style style);
void sheet_text(struct sheet *sheet, enum style style, const char *text);
void sheet_time(struct sheet *sheet, int64_t time);
void sheet_count(struct sheet *sheet, int64_t count);
// The larger the share, the more it stands out.
void sheet_share(struct sheet *sheet, double share);
void sheet_value(struct sheet *sheet, enum style style, const struct profile *profile,
                 metric_id metric, int64_t value);
// Solid up to the first share, and light up to the second.
void sheet_bar(struct sheet *sheet, double solid, double light);
// Its short name, unless it is wanted in full.
void sheet_function(struct sheet *sheet, const struct profile *profile, function_id id,
                    bool in_full);
// Its name, and its number unless it stands for all of that name.
void sheet_track(struct sheet *sheet, const struct profile *profile, track_id track,
                 bool with_number);
