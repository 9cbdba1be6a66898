#include "present/roofline.h"

#include <math.h>

#include "base/clock.h"
#include "present/sheet.h"
#include "present/study_json.h"
#include "present/units.h"

static void add_figure(struct buffer *into, double value)
{
    buffer_format(into, "%.*f",
                  value >= 99.95    ? 0
                  : value >= 9.995  ? 1
                  : value >= 0.9995 ? 2
                                    : 3,
                  value);
}

void roofline_add_rate(struct buffer *into, double per_second, const char *unit)
{
    add_figure(into, per_second / 1e9);
    buffer_format(into, " G%s/s", unit);
}

static void write_roofs(struct output *output, const struct roofs *roofs)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    roofline_add_rate(&text, roofs->rates[ROOF_COMPUTE], "FLOP");
    buffer_add_string(&text, " in double precision and twice that in single, ");
    roofline_add_rate(&text, roofs->rates[ROOF_SCALAR], "FLOP");
    buffer_add_string(&text, " in scalar code");
    for (enum roof roof = 0; roof < MEMORY_ROOFS; roof++) {
        if (!roofs->rates[roof])
            continue;
        buffer_format(&text, "%s %s ", roof ? "," : ";", roof_name(roof));
        roofline_add_rate(&text, roofs->rates[roof], "B");
    }
    buffer_add_byte(&output->text, '\n');
    terminal_paragraph(output, STYLE_STRONG, "Roofs of one core: ", buffer_string(&text));
}

static void add_figure_cell(struct sheet *sheet, double value)
{
    if (value)
        add_figure(&sheet->cell, value);
    sheet_text(sheet, value ? STYLE_PLAIN : STYLE_FAINT, value ? "" : "-");
}

static void add_point(struct sheet *sheet, const struct profile *profile,
                      const struct roofline_point *point)
{
    sheet_time(sheet, (int64_t)point->time);
    add_figure_cell(sheet, point_rate(point, point->flops));
    add_figure_cell(
        sheet, point->limit == ROOF_COMPUTE ? 0 : point_rate(point, point->bytes[point->limit]));
    add_figure_cell(sheet, point->bytes[ROOF_L1] ? point_intensity(point) : 0);
    sheet_text(sheet, STYLE_STRONG, roof_name(point->limit));
    units_share(&sheet->cell, point->attained);
    sheet_end_cell(sheet, STYLE_PLAIN);
    if (point->attained < 1)
        buffer_format(&sheet->cell, "%.*fx", point->attained > 0.1, 1 / point->attained);
    sheet_end_cell(sheet, STYLE_PLAIN);
    sheet_function(sheet, profile, point->function, false);
}

void roofline_write_text(struct output *output, const struct study *study, size_t most_rows)
{
    CLEANUP(roofline_deinit) struct roofline roofline = {0};
    if (!roofline_find(&roofline, study))
        return;
    write_roofs(output, &roofline.roofs);
    buffer_add_byte(&output->text, '\n');
    if (!roofline.points.count) {
        terminal_paragraph(output, STYLE_DOUBTFUL, "",
                           "No function has enough samples to be placed. Give the program more "
                           "work, or raise the rate with -F.");
        return;
    }
    static const char *const titles[] = {"Time", "GFLOP/s", "GB/s", "FLOP/B",
                                         "Roof", "Reached", "Below"};
    CLEANUP(sheet_deinit) struct sheet sheet = {0};
    for (size_t i = 0; i < ARRAY_LENGTH(titles); i++)
        sheet_column(&sheet, titles[i], COLUMN_NUMBER);
    sheet_column(&sheet, "Function", COLUMN_TEXT);
    for (size_t i = 0; i < roofline.points.count && (i < most_rows || !most_rows); i++)
        add_point(&sheet, study->profile, &roofline.points.items[i]);
    sheet_write(&sheet, output);
    terminal_paragraph(output, STYLE_FAINT, "  ",
                       "Bytes are those that the roof's level delivered");
}

static void json_point(struct json *json, const struct profile *profile,
                       const struct roofline_point *point)
{
    json_begin_object(json, NULL);
    json_function(json, profile, point->function);
    json_real(json, "time", point->time);
    json_real(json, "time_error", 1 / sqrt(point->samples));
    json_real(json, "flops", point->flops);
    json_real(json, "flops_per_second", point_rate(point, point->flops) * SECOND);
    json_begin_object(json, "bytes");
    for (enum roof roof = 0; roof < MEMORY_ROOFS; roof++)
        json_real(json, roof_name(roof), point->bytes[roof]);
    json_end_object(json);
    json_real(json, "intensity", point_intensity(point));
    json_string(json, "roof", roof_name(point->limit));
    json_real(json, "reached", point->attained);
    json_end_object(json);
}

void roofline_write_json(struct json *json, const struct study *study)
{
    CLEANUP(roofline_deinit) struct roofline roofline = {0};
    if (!roofline_find(&roofline, study))
        return;
    json_begin_object(json, "roofline");
    json_begin_object(json, "roofs");
    for (enum roof roof = 0; roof < ROOF_COUNT; roof++)
        if (roofline.roofs.rates[roof])
            json_real(json, roof_name(roof), roofline.roofs.rates[roof]);
    json_end_object(json);
    json_begin_array(json, "functions");
    FOR_EACH (point, &roofline.points)
        json_point(json, study->profile, point);
    json_end_array(json);
    json_end_object(json);
}
