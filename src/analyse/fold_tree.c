#include "analyse/fold_tree.h"

_Static_assert(CODE_KINDS <= 8, "a node has three bits for its kind");

void fold_tree_deinit(struct fold_tree *tree)
{
    string_table_deinit(&tree->texts);
    vector_deinit(&tree->nodes);
    hash_index_deinit(&tree->later_children);
    vector_deinit(&tree->self[FOLD_CURRENT]);
    vector_deinit(&tree->self[FOLD_BASELINE]);
}

static fold_id add_child(struct fold_tree *tree, fold_id parent, struct fold_label label)
{
    vector_push(&tree->nodes, {.parent = parent, .text = label.text, .kind = label.kind});
    struct fold_node *nodes = tree->nodes.items;
    fold_id child = tree->nodes.count - 1, first = nodes[parent].first_child;
    fold_id *link = first ? &nodes[first].next_sibling : &nodes[parent].first_child;
    nodes[child].next_sibling = *link;
    *link = child;
    return child;
}

static fold_id find_child(struct fold_tree *tree, fold_id parent, struct fold_label label)
{
    const struct fold_node *nodes = tree->nodes.items;
    fold_id child = nodes[parent].first_child;
    if (!child)
        return add_child(tree, parent, label);
    if (nodes[child].text == label.text)
        return child;
    struct hash_probe probe = hash_index_probe(hash_mix((uint64_t)parent << 32 | label.text));
    while ((child = hash_index_next(&tree->later_children, &probe)) != NOT_FOUND)
        if (nodes[child].parent == parent && nodes[child].text == label.text)
            return child;
    child = add_child(tree, parent, label);
    hash_index_add(&tree->later_children, probe.hash, child);
    return child;
}

static void add_weight(struct fold_tree *tree, enum fold_side side, fold_id node, int64_t weight)
{
    if (!weight)
        return;
    vector_extend(&tree->self[side], node + 1);
    tree->self[side].items[node] += weight;
}

struct root {
    fold_id node;
    bool is_java;
};

// A stack's node under the root for which it was last looked up.
struct placed_stack {
    fold_id root, node;
};

struct builder {
    struct fold_tree *tree;
    struct fold_labeller labeller;
    VECTOR(struct root) roots;          // by track
    VECTOR(struct placed_stack) placed; // by stack
    VECTOR(stack_id) path;
};

static void builder_deinit(struct builder *builder)
{
    fold_labeller_deinit(&builder->labeller);
    vector_deinit(&builder->roots);
    vector_deinit(&builder->placed);
    vector_deinit(&builder->path);
}

static struct root find_root(struct builder *builder, track_id track)
{
    struct root *root = &builder->roots.items[track];
    if (track && !root->node) {
        struct fold_thread thread = fold_label_thread(&builder->labeller, track);
        *root = (struct root){find_child(builder->tree, 0, thread.label), thread.is_java};
    }
    return *root;
}

static fold_id find_stack(struct builder *builder, struct root root, stack_id stack)
{
    const struct stack *stacks = builder->labeller.profile->stacks.items;
    struct placed_stack *placed = builder->placed.items;
    for (; stack && !(placed[stack].node && placed[stack].root == root.node);
         stack = stacks[stack].caller)
        vector_push(&builder->path, stack);
    fold_id node = stack ? placed[stack].node : root.node;
    while (builder->path.count) {
        stack = builder->path.items[--builder->path.count];
        struct fold_span span =
            fold_label_frame(&builder->labeller, stacks[stack].frame, root.is_java);
        for (uint32_t i = 0; i < span.count; i++)
            node = find_child(builder->tree, node, builder->labeller.labels.items[span.first + i]);
        placed[stack] = (struct placed_stack){root.node, node};
    }
    return node;
}

static fold_id find_unknown(struct fold_tree *tree)
{
    static const char name[] = "[unknown]";
    uint32_t text = string_table_intern(&tree->texts, name, strlen(name));
    return find_child(tree, 0, (struct fold_label){text, CODE_UNKNOWN});
}

void fold_tree_add(struct fold_tree *tree, enum fold_side side, const struct fold_source *source)
{
    vector_extend(&tree->nodes, 1);
    CLEANUP(builder_deinit)
    struct builder builder = {tree, {source->profile, source->naming, &tree->texts}};
    vector_extend(&builder.roots, source->profile->tracks.count);
    vector_extend(&builder.placed, source->profile->stacks.count);
    for (size_t index = 0; index < source->weights->rows.count; index++) {
        int64_t weight = weights_get(source->weights, source->metric, index);
        if (!weight)
            continue;
        struct weight_row row = source->weights->rows.items[index];
        fold_id node = find_stack(&builder, find_root(&builder, row.track), row.stack);
        add_weight(tree, side, node ?: find_unknown(tree), weight);
    }
}

int64_t *fold_totals(const struct fold_tree *tree, enum fold_side side)
{
    int64_t *totals = NEW_ARRAY(int64_t, tree->nodes.count);
    for (fold_id node = tree->nodes.count - 1; node; node--) {
        totals[node] += fold_self(tree, side, node);
        totals[tree->nodes.items[node].parent] += totals[node];
    }
    return totals;
}

// A stack on its way from its innermost frame to the root.
struct climber {
    fold_id origin, next, reversed;
};

struct climb {
    const struct fold_tree *tree;
    struct fold_tree reversed;
    VECTOR(struct climber) climbers;
    VECTOR(uint64_t) passed; // by reversed node: the weight that came by
};

static void climb_one_level(struct climb *climb)
{
    const struct fold_tree *tree = climb->tree;
    FOR_EACH (climber, &climb->climbers) {
        struct fold_node node = tree->nodes.items[climber->next];
        climber->next = node.parent;
        climber->reversed = find_child(&climb->reversed, climber->reversed,
                                       (struct fold_label){node.text, node.kind});
        vector_extend(&climb->passed, climber->reversed + 1);
        climb->passed.items[climber->reversed] +=
            MAX(fold_self(tree, FOLD_CURRENT, climber->origin),
                fold_self(tree, FOLD_BASELINE, climber->origin));
    }
}

static void settle_climbers(struct climb *climb, uint64_t least)
{
    size_t kept = 0;
    FOR_EACH (climber, &climb->climbers) {
        if (climber->next && climb->passed.items[climber->reversed] >= least) {
            climb->climbers.items[kept++] = *climber;
            continue;
        }
        for (enum fold_side side = 0; side < FOLD_SIDES; side++)
            add_weight(&climb->reversed, side, climber->reversed,
                       fold_self(climb->tree, side, climber->origin));
        climb->reversed.is_partial |= climber->next != 0;
    }
    climb->climbers.count = kept;
}

void fold_tree_reverse(struct fold_tree *tree, int64_t least)
{
    struct climb climb = {tree, .reversed.texts = tree->texts};
    vector_extend(&climb.reversed.nodes, 1);
    for (fold_id node = 1; node < tree->nodes.count; node++)
        if (fold_self(tree, FOLD_CURRENT, node) || fold_self(tree, FOLD_BASELINE, node))
            vector_push(&climb.climbers, {node, node});
    while (climb.climbers.count) {
        climb_one_level(&climb);
        settle_climbers(&climb, least);
    }
    vector_deinit(&climb.climbers);
    vector_deinit(&climb.passed);
    tree->texts = (struct string_table){0};
    fold_tree_deinit(tree);
    *tree = climb.reversed;
}
