#include "present/flame/layout.h"

#include <math.h>

// Of the frames that are too narrow to be drawn. Each adds about 30 bytes to the file.
#define MAX_DETAIL 50000
// Where frames can far outnumber the input's, detail is sought down to this part of the narrowest.
#define DETAIL_DIVISOR 16

void flame_layout_deinit(struct flame_layout *layout)
{
    string_table_deinit(&layout->texts);
    vector_deinit(&layout->boxes);
}

void flame_set_least_drawn(struct flame_layout *layout, struct flame_limits limits)
{
    double least = ceil((double)layout->extent * limits.least_share - 1e-9);
    layout->least_drawn = least >= 0x1p63 ? INT64_MAX : MAX((int64_t)least, 1);
}

int64_t flame_least_sought(const struct flame_layout *layout, struct flame_limits limits)
{
    return limits.keeps_detail ? MAX(layout->least_drawn / DETAIL_DIVISOR, 1) : layout->least_drawn;
}

int64_t flame_least_kept(const struct flame_layout *layout, const struct flame_census *census,
                         struct flame_limits limits)
{
    int64_t least = layout->least_drawn;
    size_t count = 0;
    for (int power = 62; power >= 0 && limits.keeps_detail; power--) {
        count += census->counts[power];
        if (count > MAX_DETAIL)
            break;
        least = MIN(least, INT64_C(1) << power);
    }
    return least;
}

struct pending {
    struct interned_string label;
    fold_id node;
    uint32_t depth;
    int64_t start;
};

struct placer {
    struct flame_layout *layout;
    struct fold_tree tree;
    int64_t *totals[FOLD_SIDES], *vanished; // by node
    int64_t least;
    VECTOR(struct pending) pending; // the last is placed first
};

static void placer_deinit(struct placer *placer)
{
    fold_tree_deinit(&placer->tree);
    free(placer->totals[FOLD_CURRENT]);
    free(placer->totals[FOLD_BASELINE]);
    free(placer->vanished);
    vector_deinit(&placer->pending);
}

static int last_first(const void *left, const void *right)
{
    const struct pending *a = left, *b = right;
    return strcmp(b->label.text, a->label.text);
}

// Callees end where their caller does. Returns what is left of it, which is its own weight.
static int64_t queue_callees(struct placer *placer, const int64_t *weights, struct pending caller)
{
    const struct fold_node *nodes = placer->tree.nodes.items;
    size_t first = placer->pending.count, kept = first;
    for (fold_id node = nodes[caller.node].first_child; node; node = nodes[node].next_sibling)
        if (weights[node])
            vector_push(&placer->pending, {fold_text(&placer->tree, node), node, caller.depth + 1});
    struct pending *callees = placer->pending.items;
    if (placer->pending.count - first > 1)
        qsort(callees + first, placer->pending.count - first, sizeof *callees, last_first);
    int64_t rest = weights[caller.node];
    for (size_t i = first; i < placer->pending.count; i++) {
        rest -= weights[callees[i].node];
        callees[i].start = caller.start + rest;
        if (weights[callees[i].node] >= placer->least)
            callees[kept++] = callees[i];
        else
            placer->layout->is_partial = true;
    }
    placer->pending.count = kept;
    return rest;
}

static void place_tree(struct placer *placer, const int64_t *weights, const char *name,
                       int64_t start)
{
    struct fold_tree *tree = &placer->tree;
    tree->nodes.items[0].text = string_table_intern(&tree->texts, name, strlen(name));
    tree->nodes.items[0].kind = CODE_THREAD;
    vector_push(&placer->pending, {.start = start});
    while (placer->pending.count) {
        struct pending next = placer->pending.items[--placer->pending.count];
        int64_t self = queue_callees(placer, weights, next);
        const int64_t *baselines = placer->totals[FOLD_BASELINE];
        vector_push(&placer->layout->boxes,
                    {.text = tree->nodes.items[next.node].text,
                     .kind = tree->nodes.items[next.node].kind,
                     .depth = next.depth,
                     .has_vanished = weights == placer->vanished,
                     .start = next.start,
                     .weight = weights[next.node],
                     .self = self,
                     .baseline = baselines ? baselines[next.node] : 0,
                     .baseline_self = fold_self(tree, FOLD_BASELINE, next.node)});
    }
}

// By node: what the calls below it weighed that are no longer made.
static int64_t *weigh_vanished(const struct placer *placer)
{
    const struct fold_tree *tree = &placer->tree;
    int64_t *vanished = NEW_ARRAY(int64_t, tree->nodes.count);
    for (fold_id node = tree->nodes.count - 1; node; node--) {
        if (!placer->totals[FOLD_CURRENT][node])
            vanished[node] = placer->totals[FOLD_BASELINE][node];
        vanished[tree->nodes.items[node].parent] += vanished[node];
    }
    return vanished;
}

static int64_t total_of(const struct fold_source *source)
{
    return source->profile ? weights_total(source->weights, source->metric) : 0;
}

static struct error *fold(struct fold_tree *tree, const struct flame_subject *subject)
{
    fold_tree_add(tree, FOLD_CURRENT, &subject->source);
    if (!subject->baseline.profile)
        return NULL;
    double scale = subject->baseline_scale ?: 1;
    if (!((double)total_of(&subject->baseline) * scale < 0x1p62))
        return error_create("the earlier weights add up to more than the limit of 2^62");
    fold_tree_add(tree, FOLD_BASELINE, &subject->baseline);
    if (scale != 1)
        FOR_EACH (weight, &tree->self[FOLD_BASELINE])
            *weight = llround((double)*weight * scale);
    return NULL;
}

static void choose_least(struct placer *placer, struct flame_limits limits)
{
    struct flame_census census = {0};
    for (fold_id node = 1; node < placer->tree.nodes.count; node++) {
        flame_count(&census, placer->layout, placer->totals[FOLD_CURRENT][node]);
        flame_count(&census, placer->layout, placer->vanished ? placer->vanished[node] : 0);
    }
    placer->least = flame_least_kept(placer->layout, &census, limits);
}

struct error *flame_lay_out_graph(struct flame_layout *layout, const struct flame_subject *subject,
                                  const struct flame_options *options, struct flame_limits limits)
{
    CLEANUP(placer_deinit) struct placer placer = {layout};
    TRY(fold(&placer.tree, subject));
    layout->is_comparison = subject->baseline.profile;
    layout->extent = layout->total = MAX(limits.total, total_of(&subject->source));
    flame_set_least_drawn(layout, limits);
    if (options->reversed)
        fold_tree_reverse(&placer.tree, flame_least_sought(layout, limits));
    layout->is_partial = placer.tree.is_partial;

    placer.totals[FOLD_CURRENT] = fold_totals(&placer.tree, FOLD_CURRENT);
    if (layout->is_comparison)
        placer.totals[FOLD_BASELINE] = fold_totals(&placer.tree, FOLD_BASELINE);
    if (layout->is_comparison && (options->shows_vanished || !layout->total)) {
        placer.vanished = weigh_vanished(&placer);
        if (__builtin_add_overflow(layout->total, placer.vanished[0], &layout->extent))
            return error_create("the weights add up to more than the limit of 2^63");
        flame_set_least_drawn(layout, limits);
    }
    choose_least(&placer, limits);

    place_tree(&placer, placer.totals[FOLD_CURRENT], "all", 0);
    layout->boxes.items[0].weight = layout->total;
    if (layout->extent > layout->total)
        place_tree(&placer, placer.vanished, "vanished", layout->total);
    layout->texts = placer.tree.texts;
    placer.tree.texts = (struct string_table){0};
    return NULL;
}
