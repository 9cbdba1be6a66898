#include "present/terminal/outline.h"

#include "analyse/names.h"

// A node and those under it, numbered in a depth-first walk.
struct tree_extent {
    uint32_t first, count;
};

// An occurrence of a chain that is one call longer.
struct step {
    function_id function;
    uint32_t position;
    struct occurrence occurrence;
};

struct steps {
    VECTOR_FIELDS(struct step);
};

void outline_init(struct outline *outline, const struct study *study)
{
    struct call_tree *tree = &outline->tree;
    outline->study = study;
    call_tree_build(tree, study->profile, &study->weights, (struct call_tree_options){0});
    struct tree_extent *extents = outline->extents =
        NEW_ARRAY(struct tree_extent, tree->nodes.count);
    uint32_t position = 0;
    for (node_id node = 0; (node = call_tree_next(tree, node, true, NULL));)
        extents[node].first = position++;
    for (node_id node = tree->nodes.count; node-- > 1;)
        extents[tree->nodes.items[node].place.parent].count += ++extents[node].count;
}

// Replaces the rows from `start` up to `end`, and takes the new ones.
static void splice(struct outline_rows *rows, size_t start, size_t end, struct outline_rows *with)
{
    if (start == end && !with->count)
        return;
    for (size_t row = start; row < end; row++)
        vector_deinit(&rows->items[row].occurrences);
    vector_reserve(rows, with->count);
    memmove(rows->items + start + with->count, rows->items + end,
            (rows->count - end) * sizeof *rows->items);
    rows->count = rows->count - (end - start) + with->count;
    FOR_EACH (row, with)
        rows->items[start++] = *row;
}

static void clear(struct outline *outline)
{
    splice(&outline->rows, 0, outline->rows.count, &(struct outline_rows){0});
}

void outline_deinit(struct outline *outline)
{
    clear(outline);
    vector_deinit(&outline->rows);
    tally_deinit(&outline->tally);
    call_tree_deinit(&outline->tree);
    free(outline->extents);
    *outline = (struct outline){0};
}

void outline_add_name(struct buffer *into, const struct outline *outline, struct tally_key key,
                      bool in_full)
{
    const struct profile *profile = outline->study->profile;
    if (outline->kind == OUTLINE_THREADS && key.thread)
        buffer_format(into, "%s (%u)", track_name(profile, key.thread),
                      profile->tracks.items[key.thread].number);
    else if (outline->kind == OUTLINE_MODULES && key.module)
        buffer_add_string(into, module_name(profile, key.module));
    else if (in_full)
        buffer_add_string(into, function_name(profile, key.function));
    else
        function_short_name(into, profile, key.function);
}

static bool is_found(const struct outline *outline, struct tally_key key, const char *search)
{
    if (!*search)
        return true;
    CLEANUP(buffer_deinit) struct buffer name = {0};
    outline_add_name(&name, outline, key, false);
    return strcasestr(buffer_string(&name), search);
}

static void add_ranked(struct outline_rows *rows, const struct outline *outline,
                       const struct tally *tally, bool by_total, const char *search)
{
    AUTO_FREE struct ranking ranking = {0};
    tally_rank(tally, outline->study, by_total, &ranking);
    FOR_EACH (ranked, &ranking) {
        struct tally_key key = tally->keys.items[ranked->row];
        if ((ranked->first || ranked->second) && is_found(outline, key, search))
            vector_push(rows, {key, tally_cost(tally, outline->study->metric, ranked->row),
                               .is_end = !key.function});
    }
}

static void add_step(struct steps *steps, const struct outline *outline, node_id innermost,
                     node_id open_end)
{
    const struct call_node *nodes = outline->tree.nodes.items;
    if (open_end && (nodes[innermost].total || nodes[innermost].self))
        vector_push(steps, {nodes[open_end].place.function,
                            outline->extents[innermost].first,
                            {innermost, open_end}});
}

static void find_steps(struct steps *steps, const struct outline *outline,
                       const struct outline_row *row)
{
    const struct call_node *nodes = outline->tree.nodes.items;
    FOR_EACH (at, &row->occurrences) {
        if (outline->kind == OUTLINE_CALLERS)
            add_step(steps, outline, at->innermost, nodes[at->open_end].place.parent);
        else
            for (node_id node = nodes[at->open_end].first_child; node;
                 node = nodes[node].next_sibling)
                add_step(steps, outline, node, node);
    }
}

static int compare_steps(const void *left, const void *right)
{
    const struct step *a = left, *b = right;
    return a->function != b->function ? COMPARE(a->function, b->function)
                                      : COMPARE(a->position, b->position);
}

static int heaviest_first(const void *left, const void *right)
{
    const struct outline_row *a = left, *b = right;
    return a->cost.total != b->cost.total ? COMPARE(llabs(b->cost.total), llabs(a->cost.total))
                                          : COMPARE(a->key.function, b->key.function);
}

static bool goes_on(const struct outline *outline, node_id open_end)
{
    const struct call_node *node = &outline->tree.nodes.items[open_end];
    return outline->kind == OUTLINE_CALLERS ? node->place.parent : node->first_child;
}

static void add_longer_chains(struct outline_rows *rows, const struct outline *outline,
                              const struct outline_row *parent)
{
    const struct profile *profile = outline->study->profile;
    AUTO_FREE struct steps steps = {0};
    find_steps(&steps, outline, parent);
    vector_sort(&steps, compare_steps);
    uint32_t counted_until = 0;
    FOR_EACH (step, &steps) {
        if (step == steps.items || step[-1].function != step->function) {
            vector_push(rows, {{step->function, profile->functions.items[step->function].module},
                               .is_end = true});
            counted_until = 0;
        }
        struct outline_row *row = vector_last(rows);
        const struct call_node *node = &outline->tree.nodes.items[step->occurrence.innermost];
        vector_push(&row->occurrences, step->occurrence);
        row->is_end &= !goes_on(outline, step->occurrence.open_end);
        row->cost.self += node->self;
        if (step->position >= counted_until) {
            row->cost.total += node->total;
            counted_until = step->position + outline->extents[step->occurrence.innermost].count;
        }
    }
    vector_sort(rows, heaviest_first);
}

static void add_neighbours(struct outline_rows *rows, struct outline *outline, function_id function)
{
    CLEANUP(tally_deinit) struct tally tally = {0};
    (outline->kind == OUTLINE_CALLERS ? tally_callers : tally_callees)(&tally, outline->study,
                                                                       &outline->tree, function);
    add_ranked(rows, outline, &tally, true, "");
}

static void find_occurrences(const struct outline *outline, struct outline_row *row)
{
    for (node_id node = 1; node < outline->tree.nodes.count; node++)
        if (outline->tree.nodes.items[node].place.function == row->key.function)
            vector_push(&row->occurrences, {node, node});
}

bool outline_open(struct outline *outline, size_t index)
{
    struct outline_row *row = &outline->rows.items[index];
    if (row->is_open || row->is_end)
        return row->is_open;
    AUTO_FREE struct outline_rows children = {0};
    if (!row->occurrences.count)
        find_occurrences(outline, row);
    if (outline->study->arcs.rows.count)
        add_neighbours(&children, outline, row->key.function);
    else
        add_longer_chains(&children, outline, row);
    FOR_EACH (child, &children)
        child->depth = row->depth + 1;
    row->is_open = children.count;
    row->is_end = !children.count;
    splice(&outline->rows, index + 1, index + 1, &children);
    return children.count;
}

void outline_close(struct outline *outline, size_t index)
{
    struct outline_rows *rows = &outline->rows;
    size_t end = index + 1;
    while (end < rows->count && rows->items[end].depth > rows->items[index].depth)
        end++;
    rows->items[index].is_open = false;
    splice(rows, index + 1, end, &(struct outline_rows){0});
}

size_t outline_parent(const struct outline *outline, size_t index)
{
    size_t depth = outline->rows.items[index].depth;
    while (depth && outline->rows.items[index].depth >= depth)
        index--;
    return index;
}

static node_id heaviest_found(const struct outline *outline, const char *search)
{
    const struct profile *profile = outline->study->profile;
    AUTO_FREE bool *is_wanted = NEW_ARRAY(bool, profile->functions.count);
    for (function_id function = 1; function < profile->functions.count; function++)
        is_wanted[function] = is_found(outline, (struct tally_key){function}, search);
    const struct call_node *nodes = outline->tree.nodes.items;
    node_id best = 0;
    for (node_id node = 1; node < outline->tree.nodes.count; node++)
        if (is_wanted[nodes[node].place.function] &&
            llabs(nodes[node].total) > (best ? llabs(nodes[best].total) : 0))
            best = node;
    return best;
}

// In a tree, each row has one occurrence.
static size_t open_down_to(struct outline *outline, node_id goal)
{
    for (size_t row = 0; goal && row < outline->rows.count; row++) {
        node_id node = outline->rows.items[row].occurrences.items->innermost;
        if (node == goal)
            return row;
        struct tree_extent extent = outline->extents[node];
        if (outline->extents[goal].first - extent.first < extent.count)
            outline_open(outline, row);
    }
    return 0;
}

size_t outline_list(struct outline *outline, enum outline_kind kind, bool by_total,
                    const char *search)
{
    const struct study *study = outline->study;
    clear(outline);
    outline->kind = kind;
    call_tree_weigh(&outline->tree, &study->weights, study->metric);
    if (kind == OUTLINE_TREE) {
        struct outline_row root = {.occurrences = {&(struct occurrence){0}, 1}};
        add_longer_chains(&outline->rows, outline, &root);
        return *search ? open_down_to(outline, heaviest_found(outline, search)) : 0;
    }
    unsigned by = kind == OUTLINE_THREADS   ? BY_THREAD
                  : kind == OUTLINE_MODULES ? BY_MODULE
                                            : BY_FUNCTION;
    if (outline->tally.by != by) {
        tally_deinit(&outline->tally);
        outline->tally = (struct tally){0};
        tally_build(&outline->tally, study, by);
    }
    add_ranked(&outline->rows, outline, &outline->tally, by_total, search);
    return 0;
}
