#include "present/terminal/screen.h"

#define WHEEL_ROWS 3

static size_t moved(size_t row, ptrdiff_t distance)
{
    return distance < 0 && (size_t)-distance > row ? 0 : row + distance;
}

static void scroll_by(struct scroller *scroller, ptrdiff_t distance)
{
    scroller->top = moved(scroller->top, distance);
    scroller->cursor = moved(scroller->cursor, distance);
}

static bool click(struct scroller *scroller, int screen_row)
{
    int row = screen_row - scroller->first_row;
    if (row < 0 || row >= scroller->height || scroller->top + row >= scroller->count)
        return false;
    scroller->cursor = scroller->top + row;
    return true;
}

bool scroller_handle(struct scroller *scroller, struct screen_event event)
{
    switch (event.key) {
    case SCREEN_UP:
    case 'k':
        scroller->cursor = moved(scroller->cursor, -1);
        break;
    case SCREEN_DOWN:
    case 'j':
        scroller->cursor++;
        break;
    case SCREEN_PAGE_UP:
    case SCREEN_PAGE_DOWN:
        scroll_by(scroller, event.key == SCREEN_PAGE_UP ? -scroller->height : scroller->height);
        break;
    case SCREEN_WHEEL_UP:
    case SCREEN_WHEEL_DOWN:
        scroll_by(scroller, event.key == SCREEN_WHEEL_UP ? -WHEEL_ROWS : WHEEL_ROWS);
        break;
    case SCREEN_HOME:
    case SCREEN_END:
        scroller->cursor = event.key == SCREEN_HOME ? 0 : scroller->count;
        break;
    case SCREEN_CLICK:
        return click(scroller, event.row);
    default:
        return false;
    }
    scroller_settle(scroller);
    return true;
}

void scroller_settle(struct scroller *scroller)
{
    ptrdiff_t height = MAX(scroller->height, 1);
    scroller->cursor = MIN(scroller->cursor, moved(scroller->count, -1));
    scroller->top = MIN(scroller->top, MIN(scroller->cursor, moved(scroller->count, -height)));
    scroller->top = MAX(scroller->top, moved(scroller->cursor, 1 - height));
}

void scroller_reveal(struct scroller *scroller, size_t row)
{
    if (row < scroller->top || row >= scroller->top + MAX(scroller->height, 1))
        scroller->top = moved(row, -scroller->height / 2);
    scroller->cursor = row;
    scroller_settle(scroller);
}
