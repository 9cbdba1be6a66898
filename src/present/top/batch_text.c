#include "base/text.h"
#include "present/top/batch.h"

#define METER_WIDTH 34
#define UNLIMITED_WIDTH 1000

static void pad(struct buffer *text, size_t used, size_t width)
{
    if (used >= width)
        return;
    vector_reserve(text, width - used);
    memset(text->items + text->count, ' ', width - used);
    text->count += width - used;
}

static void write_meters(struct buffer *text, const struct meters *meters)
{
    for (size_t i = 0; i < meters->count; i++) {
        const struct meter *meter = &meters->items[i];
        buffer_format(text, "%-6s", meter->label);
        buffer_add(text, meter->text.items, meter->text.count);
        if (i % 2)
            buffer_add_byte(text, '\n');
        else
            pad(text, terminal_width((const char *)meter->text.items, meter->text.count),
                METER_WIDTH);
    }
}

// Nothing is shortened, and no cell but the command is empty or holds a space.
static void write_cell(struct buffer *text, const struct buffer *cell, enum task_column column,
                       int width)
{
    if (task_columns[column].kind > CELL_LETTER) {
        pad(text, cell->count, width);
        buffer_add(text, cell->items, cell->count);
    } else {
        text_escape(text, (const char *)cell->items, cell->count, TEXT_PLAIN);
        pad(text, cell->count, column == TASK_COMMAND ? 0 : width);
    }
    buffer_add_byte(text, column == TASK_COMMAND ? '\n' : ' ');
}

// With no row, the titles.
static void write_row(struct buffer *text, struct buffer *cell, const struct task_row *row,
                      const int *widths, double memory_size)
{
    for (enum task_column column = 0; column < TASK_COLUMNS; column++) {
        if (!widths[column])
            continue;
        cell->count = 0;
        if (!row)
            buffer_add_string(cell, task_columns[column].title);
        else if (column == TASK_COMMAND)
            task_row_add_command(cell, row, true);
        else
            task_add_cell(cell, row->task, column, memory_size);
        write_cell(text, cell, column, widths[column]);
    }
}

void top_write_text(struct output *output, const struct overview *overview,
                    const struct meters *meters, const struct task_rows *rows,
                    enum task_column sorted)
{
    char time_of_day[16];
    strftime(time_of_day, sizeof time_of_day, "%T", localtime(&(time_t){time(NULL)}));
    buffer_format(&output->text, "Time  %s\n", time_of_day);
    write_meters(&output->text, meters);
    buffer_add_byte(&output->text, '\n');

    int widths[TASK_COLUMNS];
    task_fit_columns(widths, overview, sorted, UNLIMITED_WIDTH, 0);
    double memory_size = system_memory_size(overview->now);
    CLEANUP(buffer_deinit) struct buffer cell = {0};
    write_row(&output->text, &cell, NULL, widths, memory_size);
    FOR_EACH (row, rows) {
        write_row(&output->text, &cell, row, widths, memory_size);
        output_drain(output);
    }
    buffer_add_byte(&output->text, '\n');
}
