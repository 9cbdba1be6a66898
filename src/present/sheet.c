#include "present/sheet.h"

#include <math.h>

#include "analyse/names.h"
#include "base/text.h"
#include "present/units.h"

#define GAP 2
#define BAR_WIDTH 10
#define ROOM_FOR_BARS 100
#define NARROWEST_TEXT 10

void sheet_deinit(struct sheet *sheet)
{
    buffer_deinit(&sheet->cell);
    buffer_deinit(&sheet->text);
    vector_deinit(&sheet->columns);
    vector_deinit(&sheet->cells);
}

void sheet_column(struct sheet *sheet, const char *title, enum column_kind kind)
{
    vector_push(&sheet->columns, {title, kind});
}

void sheet_end_cell(struct sheet *sheet, enum style style)
{
    size_t start = sheet->text.count;
    const char *cell = buffer_string(&sheet->cell);
    text_escape(&sheet->text, cell, sheet->cell.count, TEXT_PLAIN);
    sheet->cell.count = 0;
    struct sheet_column *column = &sheet->columns.items[sheet->cells.count % sheet->columns.count];
    size_t width = terminal_width(buffer_string(&sheet->text) + start, sheet->text.count - start);
    column->width = MAX(column->width, width);
    vector_push(&sheet->cells, {sheet->text.count, style});
}

void sheet_text(struct sheet *sheet, enum style style, const char *text)
{
    buffer_add_string(&sheet->cell, text);
    sheet_end_cell(sheet, style);
}

void sheet_time(struct sheet *sheet, int64_t time)
{
    units_time(&sheet->cell, (double)time);
    sheet_end_cell(sheet, STYLE_PLAIN);
}

void sheet_count(struct sheet *sheet, int64_t count)
{
    units_count(&sheet->cell, count);
    sheet_end_cell(sheet, STYLE_PLAIN);
}

void sheet_share(struct sheet *sheet, double share)
{
    units_share(&sheet->cell, share);
    double size = fabs(share);
    sheet_end_cell(sheet, size >= 0.05 ? STYLE_STRONG : size >= 0.005 ? STYLE_PLAIN : STYLE_FAINT);
}

void sheet_value(struct sheet *sheet, enum style style, const struct profile *profile,
                 metric_id metric, int64_t value)
{
    if (value)
        units_value(&sheet->cell, profile, metric, value);
    sheet_text(sheet, value ? style : STYLE_FAINT, value ? "" : "-");
}

void sheet_bar(struct sheet *sheet, double solid, double light)
{
    static const char *const eighths[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉", "█"};
    long filled = lround(fmin(fabs(solid), 1) * BAR_WIDTH * 8);
    long shaded = lround(fmin(fabs(light), 1) * BAR_WIDTH);
    for (long i = 0; i < BAR_WIDTH; i++, filled -= 8)
        buffer_add_string(&sheet->cell, filled > 0   ? eighths[MIN(filled, 8)]
                                        : i < shaded ? "░"
                                                     : " ");
    sheet_end_cell(sheet, STYLE_DOUBTFUL);
}

void sheet_function(struct sheet *sheet, const struct profile *profile, function_id id,
                    bool in_full)
{
    const struct function *function = &profile->functions.items[id];
    bool is_kernel = profile->modules.items[function->module].kind == MODULE_KERNEL;
    if (in_full)
        buffer_add_string(&sheet->cell, function_name(profile, id));
    else
        function_short_name(&sheet->cell, profile, id);
    sheet_end_cell(sheet, function->flags & FUNCTION_MARKER ? STYLE_DOUBTFUL
                          : is_kernel                       ? STYLE_KERNEL
                                                            : STYLE_PLAIN);
}

void sheet_track(struct sheet *sheet, const struct profile *profile, track_id track,
                 bool with_number)
{
    const char *name = track_name(profile, track);
    buffer_add_string(&sheet->cell, *name ? name : "[unknown]");
    if (track && with_number)
        buffer_format(&sheet->cell, " (%u)", profile->tracks.items[track].number);
    sheet_end_cell(sheet, STYLE_PLAIN);
}

// The last column holds what a row is about, so it keeps three times the room of any other.
static struct sheet_column *column_to_narrow(struct sheet *sheet)
{
    struct sheet_column *widest = NULL;
    size_t most = 0;
    FOR_EACH (column, &sheet->columns) {
        size_t claim = column->width * (column == vector_last(&sheet->columns) ? 1 : 3);
        if (column->kind == COLUMN_TEXT && column->width > NARROWEST_TEXT && claim > most) {
            widest = column;
            most = claim;
        }
    }
    return widest;
}

static void choose_widths(struct sheet *sheet, const struct output *output)
{
    size_t sum = 0;
    FOR_EACH (column, &sheet->columns) {
        if (column->kind == COLUMN_BAR && (!output->colour || output->width < ROOM_FOR_BARS))
            column->width = 0;
        if (output->width && column->kind == COLUMN_TEXT)
            column->width = MIN(column->width, output->width);
        if (column->width)
            column->width = MAX(column->width, strlen(column->title));
        sum += column->width ? GAP + column->width : 0;
    }
    FOR_EACH (column, &sheet->columns) {
        if (column->kind == COLUMN_ASIDE && column->width && output->width && sum > output->width) {
            sum -= GAP + column->width;
            column->width = 0;
        }
    }
    struct sheet_column *column;
    for (; output->width && sum > output->width && (column = column_to_narrow(sheet)); sum--)
        column->width--;
}

struct pen {
    struct output *output;
    size_t spaces; // held back, so that no line ends in any
    struct buffer shorter, fitted;
};

static void write_cell(struct pen *pen, const struct sheet_column *column, const char *text,
                       size_t length, enum style style)
{
    if (!column->width)
        return;
    size_t width = terminal_width(text, length);
    if (width > column->width) {
        pen->shorter.count = pen->fitted.count = 0;
        name_drop_templates(&pen->shorter, text, length);
        text = buffer_string(&pen->shorter);
        terminal_fit(&pen->fitted, text, pen->shorter.count, column->width);
        text = buffer_string(&pen->fitted);
        length = pen->fitted.count;
        width = terminal_width(text, length);
    }
    size_t padding = column->width - width;
    pen->spaces += GAP + (column->kind == COLUMN_NUMBER ? padding : 0);
    if (length) {
        for (; pen->spaces; pen->spaces--)
            buffer_add_byte(&pen->output->text, ' ');
        if (style)
            terminal_style(pen->output, style);
        buffer_add(&pen->output->text, text, length);
        if (style)
            terminal_style(pen->output, STYLE_PLAIN);
    }
    pen->spaces += column->kind == COLUMN_NUMBER ? 0 : padding;
}

static void end_row(struct pen *pen)
{
    buffer_add_byte(&pen->output->text, '\n');
    pen->spaces = 0;
    output_drain(pen->output);
}

void sheet_write(struct sheet *sheet, struct output *output)
{
    choose_widths(sheet, output);
    struct pen pen = {output};
    FOR_EACH (column, &sheet->columns)
        write_cell(&pen, column, column->title, strlen(column->title), STYLE_FAINT);
    end_row(&pen);
    const char *text = buffer_string(&sheet->text);
    size_t start = 0, column = 0;
    FOR_EACH (cell, &sheet->cells) {
        write_cell(&pen, &sheet->columns.items[column], text + start, cell->end - start,
                   cell->style);
        start = cell->end;
        if (++column == sheet->columns.count) {
            end_row(&pen);
            column = 0;
        }
    }
    buffer_deinit(&pen.shorter);
    buffer_deinit(&pen.fitted);
}
