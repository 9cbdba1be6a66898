#include "present/top/process_view.h"

#define LEAST_COMMAND_WIDTH 20
#define BUSY_SHARE 0.5
#define GIB (1024.0 * MIB)

static bool is_number(enum task_column column)
{
    return task_columns[column].kind > CELL_LETTER;
}

static enum style style_of_state(char state)
{
    return state == 'R'          ? STYLE_GOOD
           : strchr("DZ", state) ? STYLE_BAD
           : strchr("Tt", state) ? STYLE_DOUBTFUL
                                 : STYLE_FAINT;
}

// What is idle or empty recedes, so that the eye lands on what is not.
static enum style style_of(const struct task *task, enum task_column column, double memory_size)
{
    double value = task_value(task, column, memory_size);
    enum cell_kind kind = task_columns[column].kind;
    if (task->marks.is_tagged)
        return STYLE_DOUBTFUL;
    if (column == TASK_STATE)
        return style_of_state(task->state);
    if (column == TASK_COMMAND && (task->identity.tid || task->is_kernel_thread))
        return task->identity.tid ? STYLE_GOOD : STYLE_KERNEL;
    if (kind == CELL_TEXT)
        return STYLE_PLAIN;
    if (!(fabs(value) >= (kind == CELL_PERCENT ? 0.0005 : 0.5)))
        return STYLE_FAINT;
    if (kind == CELL_CHANGE)
        return value > 0 ? STYLE_DOUBTFUL : STYLE_GOOD;
    return (kind == CELL_PERCENT && value >= BUSY_SHARE) ||
                   (column == TASK_RESIDENT && value >= GIB)
               ? STYLE_STRONG
               : STYLE_PLAIN;
}

static const char *skip_characters(const char *text, size_t count)
{
    for (; *text && count; count--)
        while ((*++text & 0xc0) == 0x80)
            continue;
    return text;
}

static struct cell list_row(const struct process_view *view, int row)
{
    return (struct cell){row, view->list_column, screen_columns() - view->list_column};
}

static void draw_row(const struct process_view *view, size_t index, struct buffer *text)
{
    const struct task_row *row = &view->rows.items[index];
    struct cell rest = list_row(view, view->scroller.first_row + (int)(index - view->scroller.top));
    unsigned selected = index == view->scroller.cursor ? LOOK_SELECTED : 0;
    double memory_size = system_memory_size(view->overview->now);
    screen_text(rest, selected, "");
    for (enum task_column column = 0; column < TASK_COLUMNS; column++) {
        if (!view->widths[column])
            continue;
        text->count = 0;
        if (column == TASK_COMMAND)
            task_row_add_command(text, row, view->shows_folders);
        else
            task_add_cell(text, row->task, column, memory_size);
        screen_text(cell_take(&rest, view->widths[column]),
                    style_of(row->task, column, memory_size) | selected |
                        (is_number(column) ? LOOK_RIGHT : 0),
                    skip_characters(buffer_string(text),
                                    column == TASK_COMMAND ? view->command_offset : 0));
        cell_take(&rest, 1);
    }
    row->task->marks.is_on_screen = true;
}

static void draw_settings(const struct process_view *view, struct cell cell)
{
    const struct row_order *order = &view->order;
    CLEANUP(buffer_deinit) struct buffer text = {0};
    if (order->filter && *order->filter)
        buffer_format(&text, " [filter %s]", order->filter);
    if (order->user)
        buffer_format(&text, " [%s]", order->user);
    buffer_add_string(&text, view->follows ? " [following]" : "");
    buffer_add_string(&text, view->is_paused ? " [paused]" : "");
    const char *words = buffer_string(&text);
    cell_take(&cell, cell.width - (int)terminal_width(words, text.count));
    screen_text(cell, STYLE_STRONG | LOOK_BAR, words);
}

static void draw_titles(const struct process_view *view, int row)
{
    struct cell rest = list_row(view, row);
    screen_text(rest, LOOK_BAR, "");
    for (enum task_column column = 0; column < TASK_COLUMNS; column++) {
        if (!view->widths[column])
            continue;
        const struct task_column_form *form = &task_columns[column];
        bool is_sorted = column == view->order.sorted;
        unsigned look = is_sorted ? LOOK_SELECTED : LOOK_BAR;
        int width = column == TASK_COMMAND ? (int)strlen(form->title) : view->widths[column];
        screen_text(cell_take(&rest, width), look | (is_number(column) ? LOOK_RIGHT : 0),
                    form->title);
        screen_text(cell_take(&rest, 1), look,
                    !is_sorted                                          ? ""
                    : form->is_largest_first != view->order.is_inverted ? "▼"
                                                                        : "▲");
    }
    draw_settings(view, list_row(view, row));
}

enum task_column process_view_column_at(const struct process_view *view, int screen_column)
{
    enum task_column column = 0;
    for (int end = view->list_column; column < TASK_COLUMNS; column++) {
        end += view->widths[column] ? view->widths[column] + 1 : 0;
        if (screen_column < end)
            break;
    }
    return column;
}

void process_view_draw(struct process_view *view, int row)
{
    struct scroller *scroller = &view->scroller;
    scroller->first_row = row + 1;
    scroller->height = screen_rows() - row - 2;
    scroller_settle(scroller);
    view->list_column = view->menu.title ? menu_draw(&view->menu, row) + 1 : 0;
    int width = screen_columns() - view->list_column;
    task_fit_columns(view->widths, view->overview, view->order.sorted, width,
                     MAX(LEAST_COMMAND_WIDTH, width / (view->order.is_tree ? 2 : 4)));
    draw_titles(view, row);
    FOR_EACH (task, view->overview->tasks)
        (*task)->marks.is_on_screen = false;
    CLEANUP(buffer_deinit) struct buffer text = {0};
    for (int i = 0; i < scroller->height && scroller->top + i < scroller->count; i++)
        draw_row(view, scroller->top + i, &text);
    if (!scroller->count)
        screen_text(list_row(view, row + 1), STYLE_FAINT, " no process is listed");
    if (view->menu.title)
        screen_text(screen_row(screen_rows() - 1), STYLE_FAINT, "Enter chooses, Esc goes back");
    else
        footer_draw(&view->footer);
}
