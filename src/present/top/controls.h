// What the views of `sonde top` are worked with: the row of keys, a line to type, and menus.
#pragma once

#include "present/terminal/screen.h"

#define SCREEN_F(number) (SCREEN_F1 + (number)-1)

struct key_hint {
    uint32_t key;
    const char *name, *label;
};

// The last row of the screen.
struct footer {
    const struct key_hint *hints; // ends with a zeroed one
    char *message;                // stands in for the hints until the next key
    enum style message_style;
    const char *prompt; // not NULL while a line is being typed
    struct buffer *line;
};

void footer_deinit(struct footer *footer);
void footer_say(struct footer *footer, enum style style, const char *format, ...) PRINTF(3);
void footer_ask(struct footer *footer, const char *prompt, struct buffer *line);
void footer_draw(const struct footer *footer);
// Turns a click on a hint into its key, and takes the keys that type. Enter ends the typing, and
// Escape empties the line too. False if it has taken the event.
bool footer_pass(struct footer *footer, struct screen_event *event);

// A list to choose from, which covers the left of the screen below a row.
struct menu {
    char *title; // NULL while it is closed
    VECTOR(struct menu_item {
        char *text;
        int value;
    }) items;
    struct scroller scroller;
    struct buffer typed; // the start of an item, to move the cursor there
};

void menu_deinit(struct menu *menu);
void menu_open(struct menu *menu, const char *format, ...) PRINTF(2);
void menu_add(struct menu *menu, int value, bool is_current, const char *format, ...) PRINTF(4);
// Returns its width.
int menu_draw(struct menu *menu, int row);
// The item that was chosen, which is valid until the menu opens again, or NULL. Choosing closes
// the menu, and so does Escape.
const struct menu_item *menu_handle(struct menu *menu, struct screen_event event);

// `time` is on clock_now().
struct screen_event screen_wait_until(uint64_t time);

// Takes a piece off the left of a cell.
static inline struct cell cell_take(struct cell *cell, int width)
{
    struct cell piece = {cell->row, cell->column, MAX(MIN(width, cell->width), 0)};
    cell->column += piece.width;
    cell->width -= piece.width;
    return piece;
}
