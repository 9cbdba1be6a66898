#include "present/terminal/pager.h"

#include "present/terminal/screen.h"

void pager_show(const char *title, const char *text)
{
    AUTO_FREE char *copy = string_copy(text);
    AUTO_VECTOR(const char *) lines = {0};
    for (char *rest = copy; rest && *rest;)
        vector_push(&lines, strsep(&rest, "\n"));
    struct scroller scroller = {.first_row = 1};
    struct screen_event event;
    do {
        // The cursor is the first line in view.
        int height = MAX(screen_rows() - 2, 1);
        scroller.height = height;
        scroller.count = lines.count - MIN(lines.count, (size_t)height) + 1;
        scroller_settle(&scroller);
        screen_erase();
        screen_format(screen_row(0), STYLE_STRONG | LOOK_BAR, " %s", title);
        for (int row = 0; row < height && scroller.cursor + row < lines.count; row++)
            screen_format(screen_row(1 + row), STYLE_PLAIN, " %s",
                          lines.items[scroller.cursor + row]);
        screen_text(screen_row(screen_rows() - 1), LOOK_BAR,
                    scroller.count > 1 ? " ↑↓ scroll  any other key goes back"
                                       : " Any key goes back");
        event = screen_wait(SCREEN_FOR_EVER);
    } while (event.key == SCREEN_NOTHING ||
             (event.key != SCREEN_CLICK && scroller_handle(&scroller, event)));
}
