#include "present/top/controls.h"
#include "present/top/meters.h"

#define LABEL_WIDTH 6
#define BAR_TEXT_WIDTH 12
#define TEXT_WIDTH 24
#define LEAST_CPU_WIDTH 20
#define GAP 2

static void fill(struct cell cell, enum style style, const char *character)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    for (int i = 0; i < cell.width; i++)
        buffer_add_string(&text, character);
    screen_text(cell, style, buffer_string(&text));
}

static void draw_bar(struct cell cell, const struct bar_part *parts)
{
    int width = cell.width;
    double sum = 0;
    for (size_t i = 0; i < BAR_PARTS && !isnan(parts[i].share); i++) {
        sum = fmin(sum + parts[i].share, 1);
        fill(cell_take(&cell, (int)lround(sum * width) - (width - cell.width)), parts[i].style,
             "■");
    }
    fill(cell, STYLE_FAINT, "·");
}

static const char *level(double share)
{
    // With no full block, the rows stay apart.
    static const char *const levels[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇"};
    return isnan(share) ? " " : levels[lround(fmin(fmax(share, 0), 1) * 6)];
}

static void draw_history(struct cell cell, const struct meter *meter)
{
    size_t first = METER_HISTORY - MIN(meter->history_count, (size_t)cell.width);
    double scale = meter->least_scale;
    for (size_t i = first; i < METER_HISTORY; i++)
        scale = fmax(scale, meter->history[i]);
    CLEANUP(buffer_deinit) struct buffer text = {0};
    for (size_t i = first; i < METER_HISTORY; i++)
        buffer_add_string(&text, level(meter->history[i] / scale));
    screen_text(cell, STYLE_KERNEL | LOOK_RIGHT, buffer_string(&text));
}

static void draw_meter(struct cell cell, const struct meter *meter)
{
    screen_text(cell_take(&cell, LABEL_WIDTH), STYLE_STRONG, meter->label);
    int width = meter->least_scale ? MAX(TEXT_WIDTH, cell.width / 2) : cell.width;
    unsigned look = meter->style;
    if (meter->has_bar) {
        draw_bar(cell_take(&cell, MIN(width, cell.width) - BAR_TEXT_WIDTH), meter->bar);
        width = BAR_TEXT_WIDTH;
        look |= LOOK_RIGHT;
    }
    screen_format(cell_take(&cell, width), look, "%.*s", (int)meter->text.count,
                  meter->text.count ? (const char *)meter->text.items : "");
    cell_take(&cell, 1);
    draw_history(cell, meter);
}

// One of `across` equal cells of a row.
static struct cell grid_cell(int first_row, int index, int across)
{
    int pitch = (screen_columns() + GAP) / across;
    return (struct cell){first_row + index / across, index % across * pitch, pitch - GAP};
}

static void draw_cpu(struct cell cell, const struct cpu_meter *cpu, int label_width)
{
    screen_format(cell_take(&cell, label_width), STYLE_FAINT, "%u", cpu->number);
    draw_bar(cell_take(&cell, cell.width - 5), cpu->bar);
    screen_format(cell, LOOK_RIGHT, isnan(cpu->busy) ? "-" : "%.0f%%", 100 * cpu->busy);
}

// Where bars would take too many rows, each CPU gets one column.
static int draw_cpu_strip(const struct meters *meters, int most_rows)
{
    int across = MAX(screen_columns() - LABEL_WIDTH, 1);
    int count = MIN((int)meters->cpus.count, across * most_rows);
    screen_text((struct cell){0, 0, LABEL_WIDTH}, STYLE_STRONG, "CPUs");
    for (int i = 0; i < count; i++)
        screen_text((struct cell){i / across, LABEL_WIDTH + i % across, 1}, STYLE_GOOD,
                    level(meters->cpus.items[i].busy));
    return (count + across - 1) / across;
}

static int draw_cpus(const struct meters *meters, int most_rows)
{
    int count = (int)meters->cpus.count, across = 2;
    while (across * most_rows < count)
        across *= 2;
    if (count > 2 && screen_columns() / across < LEAST_CPU_WIDTH)
        return draw_cpu_strip(meters, most_rows);
    for (int i = 0; i < count; i++)
        draw_cpu(grid_cell(0, i, across), &meters->cpus.items[i], across == 2 ? LABEL_WIDTH : 4);
    return (count + across - 1) / across;
}

int meters_draw(const struct meters *meters)
{
    int most_rows = screen_rows() / 2;
    int row = screen_rows() >= 16 ? draw_cpus(meters, screen_rows() / 8) : 0;
    int count = MIN((int)meters->count, 2 * (most_rows - row));
    for (int i = 0; i < count; i++)
        draw_meter(grid_cell(row, i, 2), &meters->items[i]);
    return row + (count + 1) / 2;
}
