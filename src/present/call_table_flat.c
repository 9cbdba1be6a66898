#include "analyse/names.h"
#include "present/call_tables.h"
#include "present/sheet.h"
#include "present/units.h"

static void add_per_call(struct sheet *sheet, const struct study *study, int64_t cost,
                         int64_t calls)
{
    double each = calls ? (double)cost / (double)calls : 0;
    if (cost && calls && study->profile->metrics.items[study->metric].unit == UNIT_NANOSECONDS)
        each < 10 ? buffer_format(&sheet->cell, "%.2f ns", each) : units_time(&sheet->cell, each);
    else if (cost && calls)
        buffer_format(&sheet->cell, "%.2f", each * metric_real(study->profile, study->metric, 1));
    sheet_end_cell(sheet, STYLE_PLAIN);
}

static int by_own_cost(const void *left, const void *right)
{
    const struct ranked_row *a = left, *b = right;
    return COMPARE(b->first, a->first) ?: COMPARE(b->second, a->second) ?: COMPARE(a->row, b->row);
}

void call_tables_write_flat(struct output *output, const struct study *study,
                            const struct call_graph *graph, const struct report_options *options)
{
    const struct profile *profile = study->profile;
    AUTO_FREE struct ranking ranking = {0};
    FOR_EACH (node, &graph->nodes)
        if (node->function && (node->cost.self || node->calls))
            vector_push(&ranking, {node - graph->nodes.items, node->cost.self,
                                   node->traced.self ?: node->calls});
    vector_sort(&ranking, by_own_cost);
    size_t count = ranking.count;
    report_limit(&ranking, study, options);

    CLEANUP(sheet_deinit) struct sheet sheet = {0};
    static const char *const titles[] = {"Share", "Cumulative", "Self",
                                         "Calls", "Self/call",  "Total/call"};
    for (size_t i = 0; i < ARRAY_LENGTH(titles); i++)
        sheet_column(&sheet, titles[i], COLUMN_NUMBER);
    metric_id traced = study_find_metric(study, "traced");
    bool shows_traced = traced && traced != study->metric;
    if (shows_traced) {
        sheet_column(&sheet, "Traced self", COLUMN_NUMBER);
        sheet_column(&sheet, "Traced total", COLUMN_NUMBER);
    }
    sheet_column(&sheet, "Module", COLUMN_ASIDE);
    sheet_column(&sheet, "Function", COLUMN_TEXT);
    int64_t sum = 0;
    FOR_EACH (ranked, &ranking) {
        const struct graph_node *node = &graph->nodes.items[ranked->row];
        sheet_share(&sheet, share_of(node->cost.self, study->total));
        sheet_value(&sheet, STYLE_FAINT, profile, study->metric, sum += node->cost.self);
        sheet_value(&sheet, STYLE_PLAIN, profile, study->metric, node->cost.self);
        if (node->calls)
            units_count(&sheet.cell, node->calls);
        sheet_end_cell(&sheet, STYLE_PLAIN);
        add_per_call(&sheet, study, node->cost.self, node->calls);
        add_per_call(&sheet, study, node->cost.total, node->calls);
        if (shows_traced) {
            sheet_value(&sheet, STYLE_PLAIN, profile, traced, node->traced.self);
            sheet_value(&sheet, STYLE_PLAIN, profile, traced, node->traced.total);
        }
        sheet_text(&sheet, STYLE_FAINT,
                   module_name(profile, profile->functions.items[node->function].module));
        sheet_function(&sheet, profile, node->function, options->full_names);
    }
    buffer_add_byte(&output->text, '\n');
    terminal_line(output, STYLE_STRONG, "Flat profile");
    if (ranking.count)
        sheet_write(&sheet, output);
    if (count > ranking.count)
        terminal_line(output, STYLE_FAINT, "  and %zu more", count - ranking.count);
}
