// The whole terminal as a grid to draw on, and its keys. There is one, used from one thread.
//
//     TRY(screen_start());
//     do {
//         screen_erase();
//         screen_text((struct cell){row, column, width}, STYLE_PLAIN, name);
//     } while (handle(screen_wait(SCREEN_FOR_EVER)));
//     screen_stop();
//
// The terminal is restored at exit(), and before any signal that has no handler of its own ends
// or suspends sonde. Install your own handlers first.
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "present/terminal.h"

// It takes the controlling terminal, so standard input may be a pipe. It fails, and says why, if
// standard output is no terminal or TERM cannot place a cursor.
MUST_USE struct error *screen_start(void);
// Does nothing unless it is started.
void screen_stop(void);

int screen_rows(void);
int screen_columns(void);

// A piece of one row. What lies off the screen is left out.
struct cell {
    int row, column, width;
};

// A look is an `enum style` with any of these added.
enum screen_look {
    LOOK_SELECTED = 1 << 8, // the row under the cursor
    LOOK_BAR = 1 << 9,      // a title or a status line
    LOOK_RIGHT = 1 << 10,   // to the right of its cell
    LOOK_ELIDED = 1 << 11,  // too long a text loses its middle, and not its end
};

void screen_erase(void);
// Fills the cell with any text, which is escaped, and with spaces after it. Returns the text's
// columns. Nothing shows until screen_wait().
int screen_text(struct cell cell, unsigned look, const char *text);
int screen_format(struct cell cell, unsigned look, const char *format, ...) PRINTF(3);

static inline struct cell screen_row(int row)
{
    return (struct cell){row, 0, screen_columns()};
}

// Any other key is its Unicode character.
enum screen_key {
    SCREEN_ENTER = '\n',
    SCREEN_ESCAPE = 0x1b,
    SCREEN_BACKSPACE = 0x7f,
    SCREEN_NOTHING = 0x110000, // the time is up, the size has changed, or the key has no name here
    SCREEN_CLOSED,             // the terminal is gone
    SCREEN_UP,
    SCREEN_DOWN,
    SCREEN_LEFT,
    SCREEN_RIGHT,
    SCREEN_PAGE_UP,
    SCREEN_PAGE_DOWN,
    SCREEN_HOME,
    SCREEN_END,
    SCREEN_BACK_TAB,
    SCREEN_CLICK,
    SCREEN_WHEEL_UP,
    SCREEN_WHEEL_DOWN,
    SCREEN_F1, // and so on, to SCREEN_F1 + 11
};

struct screen_event {
    uint32_t key;
    int row, column; // of the mouse
};

#define SCREEN_FOR_EVER (-1)

// Shows what was drawn, and waits for a key. Draw everything again afterwards.
struct screen_event screen_wait(int milliseconds);

// Applies a key to a line being typed; false if it is none that edits.
bool screen_edit(struct buffer *line, uint32_t key);

// A cursor in a list that may be longer than its window.
struct scroller {
    size_t cursor, top;
    size_t count;          // of the list's rows
    int first_row, height; // of the window
};

// Moves by arrows, j and k, pages, Home, End, the wheel or a click; false for any other event.
bool scroller_handle(struct scroller *scroller, struct screen_event event);
// Keeps the cursor in the list and in view. Call it before drawing.
void scroller_settle(struct scroller *scroller);
// Puts the cursor on a row, in the middle of the window if it was out of view.
void scroller_reveal(struct scroller *scroller, size_t row);
