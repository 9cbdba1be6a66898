#include "present/top/controls.h"

#include "base/clock.h"

struct screen_event screen_wait_until(uint64_t time)
{
    uint64_t now = clock_now();
    return screen_wait(time > now ? (int)((time - now + MILLISECOND - 1) / MILLISECOND) : 0);
}

void footer_deinit(struct footer *footer)
{
    free(TAKE(footer->message));
}

void footer_say(struct footer *footer, enum style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    free(footer->message);
    footer->message = string_vformat(format, arguments);
    footer->message_style = style;
    va_end(arguments);
}

void footer_ask(struct footer *footer, const char *prompt, struct buffer *line)
{
    footer->prompt = prompt;
    footer->line = line;
}

static int hint_width(const struct key_hint *hint)
{
    return (int)(strlen(hint->name) + strlen(hint->label) + 1);
}

static void draw_hints(struct cell cell, const struct key_hint *hints)
{
    for (; hints->key && hint_width(hints) - 1 <= cell.width; hints++) {
        screen_text(cell_take(&cell, (int)strlen(hints->name)), STYLE_STRONG, hints->name);
        screen_text(cell_take(&cell, (int)strlen(hints->label) + 1), LOOK_SELECTED, hints->label);
    }
    screen_text(cell, LOOK_SELECTED, "");
}

void footer_draw(const struct footer *footer)
{
    struct cell cell = screen_row(screen_rows() - 1);
    if (footer->prompt) {
        cell_take(&cell, screen_format(cell, STYLE_STRONG, "%s: %s▏  ", footer->prompt,
                                       buffer_string(footer->line)));
        screen_text(cell, footer->message ? footer->message_style : STYLE_FAINT,
                    footer->message ?: "Enter keeps, Esc clears");
    } else if (footer->message) {
        screen_text(cell, footer->message_style, footer->message);
    } else {
        draw_hints(cell, footer->hints);
    }
}

static uint32_t key_at(const struct key_hint *hints, int column)
{
    while (hints->key && column >= hint_width(hints))
        column -= hint_width(hints++);
    return hints->key ? hints->key : SCREEN_NOTHING;
}

bool footer_pass(struct footer *footer, struct screen_event *event)
{
    if (event->key == SCREEN_CLICK && event->row == screen_rows() - 1)
        event->key = footer->message || footer->prompt ? SCREEN_NOTHING
                                                       : key_at(footer->hints, event->column);
    free(TAKE(footer->message));
    if (!footer->prompt)
        return true;
    if (event->key == SCREEN_ESCAPE)
        footer->line->count = 0;
    if (event->key != SCREEN_ESCAPE && event->key != SCREEN_ENTER)
        return !screen_edit(footer->line, event->key) && event->key > SCREEN_NOTHING;
    footer->prompt = NULL;
    return false;
}

void menu_deinit(struct menu *menu)
{
    FOR_EACH (item, &menu->items)
        free(item->text);
    vector_deinit(&menu->items);
    buffer_deinit(&menu->typed);
    free(menu->title);
    *menu = (struct menu){0};
}

void menu_open(struct menu *menu, const char *format, ...)
{
    menu_deinit(menu);
    va_list arguments;
    va_start(arguments, format);
    menu->title = string_vformat(format, arguments);
    va_end(arguments);
}

void menu_add(struct menu *menu, int value, bool is_current, const char *format, ...)
{
    if (is_current)
        menu->scroller.cursor = menu->items.count;
    va_list arguments;
    va_start(arguments, format);
    vector_push(&menu->items, {string_vformat(format, arguments), value});
    va_end(arguments);
    menu->scroller.count = menu->items.count;
}

static int menu_width(const struct menu *menu)
{
    size_t width = strlen(menu->title);
    FOR_EACH (item, &menu->items)
        width = MAX(width, strlen(item->text));
    return (int)width + 2;
}

int menu_draw(struct menu *menu, int row)
{
    struct scroller *scroller = &menu->scroller;
    scroller->first_row = row + 1;
    scroller->height = screen_rows() - row - 2;
    scroller_settle(scroller);
    int width = menu_width(menu);
    screen_format((struct cell){row, 0, width}, STYLE_STRONG | LOOK_BAR, " %s", menu->title);
    for (int i = 0; i < scroller->height && scroller->top + i < scroller->count; i++)
        screen_format((struct cell){row + 1 + i, 0, width},
                      scroller->top + i == scroller->cursor ? LOOK_SELECTED : STYLE_PLAIN, " %s",
                      menu->items.items[scroller->top + i].text);
    return width;
}

static bool go_to_typed(struct menu *menu)
{
    const char *typed = buffer_string(&menu->typed);
    FOR_EACH (item, &menu->items) {
        if (strncasecmp(item->text + strspn(item->text, " "), typed, menu->typed.count) == 0) {
            scroller_reveal(&menu->scroller, item - menu->items.items);
            return true;
        }
    }
    return false;
}

// A character that continues no item begins a new search.
static void type(struct menu *menu, uint32_t key)
{
    if (!screen_edit(&menu->typed, key) || go_to_typed(menu))
        return;
    menu->typed.count = 0;
    if (screen_edit(&menu->typed, key))
        go_to_typed(menu);
}

const struct menu_item *menu_handle(struct menu *menu, struct screen_event event)
{
    if (scroller_handle(&menu->scroller, event))
        menu->typed.count = 0;
    else
        type(menu, event.key);
    if (event.key == SCREEN_ESCAPE || event.key == 'q' || event.key == SCREEN_ENTER)
        free(TAKE(menu->title));
    return event.key == SCREEN_ENTER ? &menu->items.items[menu->scroller.cursor] : NULL;
}
