// An entry is a function's callers, then the function with its index, then its callees.
#include "analyse/names.h"
#include "present/call_tables.h"
#include "present/sheet.h"
#include "present/study_json.h"
#include "present/units.h"

#define INDENT "    "

// A caller or callee of an entry, or a member of its cycle.
struct line {
    uint32_t entry, other;
    enum side {
        SIDE_CALLER,
        SIDE_MEMBER,
        SIDE_CALLEE
    } side;
    int64_t calls;
    struct cost cost;
};

struct lines {
    VECTOR_FIELDS(struct line);
};

struct printer {
    struct sheet sheet;
    const struct study *study;
    const struct call_graph *graph;
    const struct report_options *options;
    uint32_t *indices; // by node; 0 if it has no entry
};

// The costliest caller and the costliest callee stand next to the function.
static int in_order_of_lines(const void *left, const void *right)
{
    const struct line *a = left, *b = right;
    int by_cost = COMPARE(b->cost.total, a->cost.total)
                      ?: COMPARE(b->calls, a->calls) ?: COMPARE(a->other, b->other);
    return COMPARE(a->entry, b->entry)
               ?: COMPARE(a->side, b->side) ?: a->side == SIDE_CALLER ? -by_cost : by_cost;
}

static void list_lines(struct lines *lines, const struct call_graph *graph)
{
    AUTO_FREE uint32_t *wholes = NEW_ARRAY(uint32_t, graph->cycle_count + 1);
    FOR_EACH (node, &graph->nodes)
        if (!node->function)
            wholes[node->cycle] = node - graph->nodes.items;
    FOR_EACH (node, &graph->nodes)
        if (node->function && node->cycle)
            vector_push(lines, {wholes[node->cycle], node - graph->nodes.items, SIDE_MEMBER,
                                node->calls, node->cost});
    FOR_EACH (edge, &graph->edges) {
        struct graph_ends ends = edge->ends;
        vector_push(lines, {ends.callee, ends.caller, SIDE_CALLER, edge->calls, edge->cost});
        vector_push(lines, {ends.caller, ends.callee, SIDE_CALLEE, edge->calls, edge->cost});
    }
    vector_sort(lines, in_order_of_lines);
}

// Where there are stacks, code without hooks gets an entry only if it calls code with them.
static size_t number_entries(const struct printer *printer)
{
    const struct call_graph *graph = printer->graph;
    FOR_EACH (edge, &graph->edges)
        printer->indices[edge->ends.caller] |= edge->calls != 0;
    int64_t least = report_least_weight(printer->study, printer->options);
    size_t count = 0, most = printer->options->most_rows ?: SIZE_MAX;
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const struct graph_node *node = &graph->nodes.items[i];
        bool is_entry = printer->indices[i] || node->calls || printer->study->arcs.rows.count;
        count += is_entry;
        printer->indices[i] = is_entry && count <= most && node->cost.total >= least ? count : 0;
    }
    return count;
}

static void add_cost(struct printer *printer, enum style style, struct cost cost)
{
    const struct study *study = printer->study;
    sheet_value(&printer->sheet, style, study->profile, study->metric, cost.self);
    sheet_value(&printer->sheet, style, study->profile, study->metric, cost.total - cost.self);
}

static void add_name(struct printer *printer, enum style style, uint32_t index)
{
    const struct graph_node *node = &printer->graph->nodes.items[index];
    struct buffer *cell = &printer->sheet.cell;
    if (!node->function)
        buffer_format(cell, "<cycle %u as a whole>", node->cycle);
    else if (printer->options->full_names)
        buffer_add_string(cell, function_name(printer->study->profile, node->function));
    else
        function_short_name(cell, printer->study->profile, node->function);
    if (node->function && node->cycle)
        buffer_format(cell, " <cycle %u>", node->cycle);
    if (printer->indices[index])
        buffer_format(cell, " [%u]", printer->indices[index]);
    sheet_end_cell(&printer->sheet, style);
}

static void add_empty_cells(struct sheet *sheet, size_t count)
{
    while (count--)
        sheet_end_cell(sheet, STYLE_PLAIN);
}

static void add_line(struct printer *printer, const struct line *line)
{
    struct sheet *sheet = &printer->sheet;
    const struct graph_node *callee =
        &printer->graph->nodes.items[line->side == SIDE_CALLER ? line->entry : line->other];
    add_empty_cells(sheet, 2);
    add_cost(printer, STYLE_PLAIN, line->cost);
    if (line->calls)
        units_count(&sheet->cell, line->calls);
    if (line->calls && line->side != SIDE_MEMBER && line->entry != line->other) {
        buffer_add_byte(&sheet->cell, '/');
        units_count(&sheet->cell, callee->calls - callee->inner_calls);
    }
    sheet_end_cell(sheet, STYLE_PLAIN);
    buffer_add_string(&sheet->cell, INDENT);
    add_name(printer, STYLE_PLAIN, line->other);
}

static void add_own_line(struct printer *printer, uint32_t index)
{
    struct sheet *sheet = &printer->sheet;
    const struct graph_node *node = &printer->graph->nodes.items[index];
    buffer_format(&sheet->cell, "[%u]", printer->indices[index]);
    sheet_end_cell(sheet, STYLE_STRONG);
    sheet_share(sheet, share_of(node->cost.total, printer->study->total));
    add_cost(printer, STYLE_STRONG, node->cost);
    if (node->calls)
        units_count(&sheet->cell, node->calls - node->inner_calls);
    if (node->inner_calls) {
        buffer_add_byte(&sheet->cell, '+');
        units_count(&sheet->cell, node->inner_calls);
    }
    sheet_end_cell(sheet, STYLE_STRONG);
    add_name(printer, STYLE_STRONG, index);
}

static void add_entry(struct printer *printer, uint32_t index, const struct line *lines,
                      size_t count)
{
    if (printer->sheet.cells.count)
        add_empty_cells(&printer->sheet, printer->sheet.columns.count);
    size_t i = 0;
    for (; i < count && lines[i].side == SIDE_CALLER; i++)
        add_line(printer, &lines[i]);
    add_own_line(printer, index);
    for (; i < count; i++)
        add_line(printer, &lines[i]);
}

void call_tables_write_graph(struct output *output, const struct study *study,
                             const struct call_graph *graph, const struct report_options *options)
{
    AUTO_FREE uint32_t *indices = NEW_ARRAY(uint32_t, graph->nodes.count);
    struct printer printer = {{{0}}, study, graph, options, indices};
    size_t left = number_entries(&printer);
    static const char *const titles[] = {"Index", "Total", "Self", "Children", "Calls"};
    for (size_t i = 0; i < ARRAY_LENGTH(titles); i++)
        sheet_column(&printer.sheet, titles[i], COLUMN_NUMBER);
    sheet_column(&printer.sheet, "Function", COLUMN_TEXT);
    AUTO_FREE struct lines lines = {0};
    list_lines(&lines, graph);
    for (size_t index = 0, first = 0, end = 0; index < graph->nodes.count; index++, first = end) {
        while (end < lines.count && lines.items[end].entry == index)
            end++;
        if (indices[index])
            add_entry(&printer, index, end > first ? lines.items + first : NULL, end - first);
        left -= indices[index] != 0;
    }
    buffer_add_byte(&output->text, '\n');
    terminal_line(output, STYLE_STRONG, "Call graph");
    if (printer.sheet.cells.count)
        sheet_write(&printer.sheet, output);
    if (left)
        terminal_line(output, STYLE_FAINT, "  and %zu more; --graph --top 0 shows all", left);
    sheet_deinit(&printer.sheet);
}

static void add_json_costs(struct json *json, const struct study *study, int64_t calls,
                           struct cost cost)
{
    json_integer(json, "calls", calls);
    json_metric_value(json, "self", study->profile, study->metric, cost.self);
    json_metric_value(json, "total", study->profile, study->metric, cost.total);
}

void call_tables_add_json(struct json *json, const struct study *study)
{
    CLEANUP(call_graph_deinit) struct call_graph graph = {0};
    call_graph_build(&graph, study);
    json_begin_object(json, "call_graph");
    json_begin_array(json, "nodes");
    FOR_EACH (node, &graph.nodes) {
        json_begin_object(json, NULL);
        if (node->function)
            json_function(json, study->profile, node->function);
        if (node->cycle)
            json_integer(json, "cycle", node->cycle);
        add_json_costs(json, study, node->calls, node->cost);
        json_end_object(json);
    }
    json_end_array(json);
    json_begin_array(json, "edges");
    FOR_EACH (edge, &graph.edges) {
        json_begin_object(json, NULL);
        json_integer(json, "caller", edge->ends.caller);
        json_integer(json, "callee", edge->ends.callee);
        add_json_costs(json, study, edge->calls, edge->cost);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}
