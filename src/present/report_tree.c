// The call tree as text. Only a fork indents: a call that has no sibling stands right under its
// caller, so that deep stacks stay on the screen.
#include "analyse/names.h"
#include "base/text.h"
#include "present/report.h"
#include "present/sheet.h"
#include "present/units.h"

#define MAX_INDENTS 40

struct strokes {
    const char *fork, *last_fork, *line, *blank;
};

static const struct strokes drawn = {"├ ", "└ ", "│ ", "  "}, typed = {"|- ", "`- ", "|  ", "   "};

struct drawing {
    struct sheet sheet;
    const struct study *study;
    const struct report_options *options;
    const struct call_tree *tree;
    int64_t least;
    const struct strokes *strokes;
    size_t most_indents;
    VECTOR(node_id) forks; // for each indent: the sibling that comes next, or 0
};

static node_id if_shown(const struct drawing *drawing, node_id node)
{
    int64_t total = drawing->tree->nodes.items[node].total;
    return total && llabs(total) >= drawing->least ? node : 0;
}

static node_id next_sibling(const struct drawing *drawing, node_id node)
{
    return if_shown(drawing, drawing->tree->nodes.items[node].next_sibling);
}

static node_id first_child(const struct drawing *drawing, node_id node)
{
    return if_shown(drawing, drawing->tree->nodes.items[node].first_child);
}

static void add_indents(struct drawing *drawing, bool begins_branch)
{
    const struct strokes *strokes = drawing->strokes;
    size_t count = drawing->forks.count, first = 0;
    if (count > drawing->most_indents) {
        first = count - drawing->most_indents / 2;
        buffer_format(&drawing->sheet.cell, "[%zu] ", first);
    }
    for (size_t i = first; i < count; i++) {
        bool continues = drawing->forks.items[i];
        buffer_add_string(&drawing->sheet.cell,
                          begins_branch && i == count - 1
                              ? (continues ? strokes->fork : strokes->last_fork)
                              : (continues ? strokes->line : strokes->blank));
    }
}

static void add_name(struct drawing *drawing, struct call_place place, size_t repeats)
{
    const struct profile *profile = drawing->study->profile;
    struct sheet *sheet = &drawing->sheet;
    if (place.track) {
        sheet_track(sheet, profile, place.track, drawing->options->by & BY_THREAD);
        return;
    }
    if (repeats > 1)
        buffer_format(&sheet->cell, "%zu x ", repeats);
    const struct site *site = &profile->sites.items[place.line];
    if (site->file)
        buffer_format(&sheet->cell, "%s:%u ", path_base_name(profile_text(profile, site->file)),
                      site->line);
    sheet_function(sheet, profile, place.function, drawing->options->full_names);
}

static bool only_calls_itself(const struct drawing *drawing, node_id node)
{
    node_id child = first_child(drawing, node);
    const struct call_node *nodes = drawing->tree->nodes.items;
    return child && !next_sibling(drawing, child) && call_tree_is_call(drawing->tree, node) &&
           nodes[child].place.function == nodes[node].place.function &&
           nodes[child].place.line == nodes[node].place.line;
}

// Returns the last node that the row stands for: a run of recursion takes one row.
static node_id add_row(struct drawing *drawing, node_id node, bool begins_branch)
{
    const struct study *study = drawing->study;
    const struct call_node *nodes = drawing->tree->nodes.items;
    int64_t total = nodes[node].total, self = nodes[node].self;
    size_t repeats = 1;
    for (; only_calls_itself(drawing, node); repeats++) {
        node = nodes[node].first_child;
        self += nodes[node].self;
    }
    sheet_share(&drawing->sheet, share_of(total, study->total));
    if (self && drawing->options->view == VIEW_TOP_DOWN)
        sheet_share(&drawing->sheet, share_of(self, study->total));
    else
        sheet_text(&drawing->sheet, STYLE_PLAIN, "");
    sheet_value(&drawing->sheet, STYLE_PLAIN, study->profile, study->metric, total);
    add_indents(drawing, begins_branch);
    add_name(drawing, nodes[node].place, repeats);
    return node;
}

static void add_rows(struct drawing *drawing)
{
    for (node_id node = 0;;) {
        node = first_child(drawing, node);
        bool begins_branch = !node || next_sibling(drawing, node);
        if (!node) {
            while (drawing->forks.count && !*vector_last(&drawing->forks))
                drawing->forks.count--;
            if (!drawing->forks.count)
                return;
            node = drawing->forks.items[--drawing->forks.count];
        }
        if (begins_branch)
            vector_push(&drawing->forks, next_sibling(drawing, node));
        node = add_row(drawing, node, begins_branch);
    }
}

struct error *report_write_tree(struct output *output, const struct study *study,
                                const struct report_options *options)
{
    CLEANUP(call_tree_deinit) struct call_tree tree = {0};
    TRY(report_build_tree(&tree, study, options));
    struct drawing drawing = {
        .study = study,
        .options = options,
        .tree = &tree,
        .least = report_least_weight(study, options),
        .strokes = output->colour ? &drawn : &typed,
        .most_indents = output->width ? MIN(output->width / 8, MAX_INDENTS) + 2 : MAX_INDENTS,
    };
    bool is_top_down = options->view == VIEW_TOP_DOWN;
    sheet_column(&drawing.sheet, is_top_down ? "Total" : "Share", COLUMN_NUMBER);
    sheet_column(&drawing.sheet, "Self", COLUMN_NUMBER);
    sheet_column(&drawing.sheet, metric_name(study->profile, study->metric), COLUMN_NUMBER);
    sheet_column(&drawing.sheet,
                 is_top_down ? "Function, then what it calls" : "Function, then what called it",
                 COLUMN_TEXT);
    add_rows(&drawing);
    buffer_add_byte(&output->text, '\n');
    if (drawing.sheet.cells.count)
        sheet_write(&drawing.sheet, output);
    if (drawing.least > 1)
        terminal_line(output, STYLE_FAINT, "  Calls under %g%% are left out; see --percent-limit",
                      100 * options->least_share);
    sheet_deinit(&drawing.sheet);
    vector_deinit(&drawing.forks);
    return NULL;
}
