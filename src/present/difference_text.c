#include <math.h>

#include "analyse/names.h"
#include "present/difference.h"
#include "present/heading.h"
#include "present/sheet.h"
#include "present/units.h"

// When nothing is real, the largest changes are still of interest.
#define ROWS_WITHIN_NOISE 5
#define COMMON_CHANGE_OF_NOTE 0.05

static void add_value(struct buffer *into, const struct difference *difference, double value)
{
    const struct study *study = difference->after;
    double stored = round(value / metric_real(study->profile, study->metric, 1));
    units_value(into, study->profile, study->metric,
                (int64_t)fmax(-0x1p63, fmin(stored, 0x1p63 - 1024)));
}

static void add_percent(struct buffer *into, struct change change)
{
    double percent = 100 * (change.after - change.before) / fabs(change.before);
    if (change.after == change.before)
        buffer_add_string(into, "0%");
    else if (!change.before)
        buffer_add_string(into, "new");
    else
        buffer_format(into, fabs(percent) < 0.05 ? "%+.1g%%" : "%+.1f%%", percent);
}

void difference_describe(struct buffer *into, const struct difference *difference,
                         struct change change)
{
    add_value(into, difference, change.before);
    buffer_add_string(into, " to ");
    add_value(into, difference, change.after);
    buffer_add_string(into, " (");
    add_percent(into, change);
    buffer_add_byte(into, ')');
}

static enum style style_of(struct change change)
{
    return !change.is_real ? STYLE_FAINT : change.after > change.before ? STYLE_BAD : STYLE_GOOD;
}

static void write_side(struct output *output, const char *label, const char *name,
                       const struct study *study, size_t runs)
{
    AUTO_FREE char *count = runs > 1 ? string_format(", %zu runs", runs) : string_copy("");
    const char *command = profile_get_text(study->profile, PROPERTY_COMMAND);
    terminal_line(output, STYLE_STRONG, "%s %s%s%s%s", label, name, count, *command ? ": " : "",
                  command);
    heading_write_shares(output, study);
}

static void write_verdict(struct output *output, const struct difference *difference)
{
    const struct study *after = difference->after;
    CLEANUP(buffer_deinit) struct buffer text = {0};
    buffer_format(&text, "Total %s", metric_name(after->profile, after->metric));
    if (difference->by_shares) {
        buffer_format(&text, ": the earlier costs are multiplied by %.3g, to compare shares",
                      difference->scale);
    } else {
        buffer_format(&text, " %s: ",
                      difference->total.is_real ? verdict_name(change_verdict(difference->total))
                      : difference->is_exact    ? "is the same"
                                                : "is within noise");
        difference_describe(&text, difference, difference->total);
        if (difference->scale != 1)
            buffer_format(&text, ", for %zu run%s of each", difference->runs_after,
                          difference->runs_after == 1 ? "" : "s");
    }
    buffer_add_byte(&output->text, '\n');
    terminal_line(output, difference->total.is_real ? style_of(difference->total) : STYLE_PLAIN,
                  "%s", buffer_string(&text));
    size_t count = difference->real_count;
    const char *beyond = difference->is_exact ? "" : " beyond noise";
    if (count)
        terminal_line(output, STYLE_PLAIN, "%zu function%s changed%s.", count,
                      count == 1 ? "" : "s", beyond);
    else
        terminal_line(output, STYLE_PLAIN,
                      difference->total.is_real ? "No single function changed%s." : "No change%s.",
                      beyond);
}

static void write_advice(struct output *output, const struct difference *difference)
{
    bool is_repeated = difference->runs_before + difference->runs_after > 2;
    double common = difference->common;
    if (fabs(common) >= COMMON_CHANGE_OF_NOTE && !difference->by_shares) {
        AUTO_FREE char *text = string_format(
            "Most functions changed alike, by %+.0f%%: there was another amount of work, or the "
            "machine ran at another speed.%s",
            100 * (common > 0 ? common : 1 / (1 - common) - 1),
            is_repeated ? "" : " Folders of several runs each would tell which.");
        terminal_paragraph(output, STYLE_DOUBTFUL, "", text);
    } else if (difference->was_busy) {
        terminal_paragraph(output, STYLE_DOUBTFUL, "",
                           "The machine was busy, which hides small changes. Folders of several "
                           "runs each would show them.");
    } else if (!difference->real_count && !difference->is_exact && !is_repeated) {
        terminal_line(output, STYLE_FAINT, "Folders of several runs each show smaller changes.");
    }
}

static void add_amount(struct sheet *sheet, const struct difference *difference, double value,
                       enum style style)
{
    add_value(&sheet->cell, difference, value);
    sheet_end_cell(sheet, style);
}

// A row shows the function's own cost, unless only its total is news.
static void add_row(struct sheet *sheet, const struct difference *difference,
                    const struct function_change *function, bool full_names)
{
    bool of_total = !function->self.is_real && function->total_tells_more;
    struct change change = of_total ? function->total : function->self;
    sheet_text(sheet, style_of(change), function->verdict ? verdict_name(function->verdict) : "-");
    add_percent(&sheet->cell, change);
    sheet_end_cell(sheet, style_of(change));
    buffer_add_string(&sheet->cell, change.after > change.before ? "+" : "");
    add_amount(sheet, difference, change.after - change.before, style_of(change));
    if (difference->is_exact)
        sheet_text(sheet, STYLE_FAINT, "");
    else
        add_amount(sheet, difference, change.noise, STYLE_FAINT);
    add_amount(sheet, difference, change.before, STYLE_PLAIN);
    sheet_text(sheet, STYLE_FAINT, of_total ? "total" : "self");
    if (full_names)
        buffer_add_string(&sheet->cell, function->name);
    else
        name_shorten(&sheet->cell, function->name, strlen(function->name));
    sheet_end_cell(sheet, STYLE_PLAIN);
}

static void write_functions(struct output *output, const struct difference *difference,
                            const struct difference_view *view)
{
    size_t count = view->shows_noise || (!difference->real_count && !difference->is_exact)
                       ? difference->functions.count
                       : difference->real_count;
    if (!view->shows_noise && !difference->real_count)
        count = MIN(count, ROWS_WITHIN_NOISE);
    size_t shown = view->most_rows ? MIN(count, view->most_rows) : count;
    if (!shown)
        return;
    CLEANUP(sheet_deinit) struct sheet sheet = {0};
    sheet_column(&sheet, "", COLUMN_TEXT);
    sheet_column(&sheet, "Change", COLUMN_NUMBER);
    sheet_column(&sheet, "By", COLUMN_NUMBER);
    sheet_column(&sheet, "Noise", COLUMN_NUMBER);
    sheet_column(&sheet, "Before", COLUMN_NUMBER);
    sheet_column(&sheet, "Cost", COLUMN_TEXT);
    sheet_column(&sheet, "Function", COLUMN_TEXT);
    for (size_t i = 0; i < shown; i++)
        add_row(&sheet, difference, &difference->functions.items[i], view->full_names);
    buffer_add_byte(&output->text, '\n');
    sheet_write(&sheet, output);
    if (shown < count)
        terminal_line(output, STYLE_FAINT, "  and %zu more", count - shown);
}

void difference_write_text(struct output *output, const struct difference *difference,
                           const struct difference_view *view)
{
    write_side(output, "Before", view->before_name, difference->before, difference->runs_before);
    write_side(output, "After ", view->after_name, difference->after, difference->runs_after);
    write_verdict(output, difference);
    write_advice(output, difference);
    write_functions(output, difference, view);
}
