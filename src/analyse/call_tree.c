#include "analyse/call_tree.h"

#include "analyse/names.h"

struct builder {
    struct call_tree *tree;
    struct profile *profile;
    bool by_line;
    // By stack: its node under the root for which it was last looked up.
    struct known_stack {
        node_id root, node;
    } * known;
    VECTOR(stack_id) path;
};

void call_tree_deinit(struct call_tree *tree)
{
    table_deinit(&tree->nodes);
    vector_deinit(&tree->node_of_row);
}

static void add_root(struct call_tree *tree)
{
    // No place has this line, so no look-up finds the root.
    vector_push(&tree->nodes, {.place.line = NOT_FOUND});
}

static node_id find_node(struct call_tree *tree, struct call_place place)
{
    return table_intern_by(&tree->nodes, place, {place});
}

static void link_child(struct call_tree *tree, node_id child)
{
    struct call_node *node = &tree->nodes.items[child];
    struct call_node *parent = &tree->nodes.items[node->place.parent];
    node->next_sibling = parent->first_child;
    parent->first_child = child;
}

static void finish(struct call_tree *tree)
{
    tree->nodes.items[0].place.line = 0;
    hash_index_deinit(&tree->nodes.index);
    tree->nodes.index = (struct hash_index){0};
    for (node_id node = tree->nodes.count - 1; node; node--)
        link_child(tree, node);
}

static node_id add_frame(struct builder *builder, node_id node, frame_id frame)
{
    struct profile *profile = builder->profile;
    site_id chain[PROFILE_MAX_INLINE_DEPTH + 1], link = profile->frames.items[frame].site;
    size_t length = 0;
    do
        chain[length++] = link;
    while ((link = profile->sites.items[link].caller) && length < ARRAY_LENGTH(chain));
    while (length--) {
        struct site site = profile->sites.items[chain[length]];
        site.caller = 0;
        site_id line = builder->by_line ? profile_site(profile, site) : 0;
        node = find_node(builder->tree, (struct call_place){node, site.function, 0, line});
    }
    return node;
}

static node_id add_stack(struct builder *builder, node_id root, stack_id stack)
{
    const struct stack *stacks = builder->profile->stacks.items;
    struct known_stack *known = builder->known;
    for (; stack && (!known[stack].node || known[stack].root != root); stack = stacks[stack].caller)
        vector_push(&builder->path, stack);
    node_id node = stack ? known[stack].node : root;
    while (builder->path.count) {
        stack = builder->path.items[--builder->path.count];
        node = add_frame(builder, node, stacks[stack].frame);
        known[stack] = (struct known_stack){root, node};
    }
    return node;
}

// Leaves the node of each row's thread in `node_of_row`.
static void add_threads(struct call_tree *tree, const struct profile *profile,
                        const struct weights *weights, enum call_roots roots)
{
    AUTO_FREE track_id *namesakes =
        roots == ROOTS_BY_THREAD_NAME ? tracks_first_of_name(profile) : NULL;
    for (size_t row = 0; row < weights->rows.count; row++) {
        track_id track = weights->rows.items[row].track;
        track = namesakes ? namesakes[track] : track;
        if (track)
            tree->node_of_row.items[row] = find_node(tree, (struct call_place){.track = track});
    }
}

// The rows of one thread come together, so that what is known of a stack stays of use.
static uint32_t *rows_by_root(const struct call_tree *tree)
{
    AUTO_FREE uint32_t *starts = NEW_ARRAY(uint32_t, tree->nodes.count + 1);
    FOR_EACH (root, &tree->node_of_row)
        starts[*root + 1]++;
    for (node_id root = 1; root < tree->nodes.count; root++)
        starts[root] += starts[root - 1];
    uint32_t *rows = NEW_ARRAY(uint32_t, tree->node_of_row.count);
    for (uint32_t row = 0; row < tree->node_of_row.count; row++)
        rows[starts[tree->node_of_row.items[row]]++] = row;
    return rows;
}

void call_tree_build(struct call_tree *tree, struct profile *profile, const struct weights *weights,
                     struct call_tree_options options)
{
    add_root(tree);
    vector_extend(&tree->node_of_row, weights->rows.count);
    if (options.roots != ROOTS_MERGED)
        add_threads(tree, profile, weights, options.roots);
    AUTO_FREE uint32_t *rows = rows_by_root(tree);
    AUTO_FREE struct known_stack *known = NEW_ARRAY(struct known_stack, profile->stacks.count);
    struct builder builder = {tree, profile, options.by_line, known};
    for (size_t i = 0; i < weights->rows.count; i++) {
        node_id *node = &tree->node_of_row.items[rows[i]];
        *node = add_stack(&builder, *node, weights->rows.items[rows[i]].stack);
    }
    vector_deinit(&builder.path);
    finish(tree);
}

void call_tree_weigh(struct call_tree *tree, const struct weights *weights, metric_id metric)
{
    struct call_node *nodes = tree->nodes.items;
    FOR_EACH (node, &tree->nodes)
        node->self = node->total = 0;
    for (size_t row = 0; row < tree->node_of_row.count; row++)
        nodes[tree->node_of_row.items[row]].self += weights_get(weights, metric, row);
    for (node_id node = tree->nodes.count - 1; node; node--) {
        nodes[node].total += nodes[node].self;
        nodes[nodes[node].place.parent].total += nodes[node].total;
    }
    nodes[0].total += nodes[0].self;
}

// A stack on its way outwards: `source` is the next call to add under `inverted`.
struct climber {
    node_id source, inverted;
    int64_t weight;
};

struct climbers {
    VECTOR_FIELDS(struct climber);
};

static void start_climbers(struct climbers *climbers, struct call_tree *inverted,
                           const struct call_tree *tree)
{
    AUTO_FREE node_id *roots = NEW_ARRAY(node_id, tree->nodes.count);
    for (node_id id = 0; id < tree->nodes.count; id++) {
        const struct call_node *node = &tree->nodes.items[id];
        if (call_tree_is_call(tree, id)) {
            roots[id] = roots[node->place.parent];
            if (node->self)
                vector_push(climbers, {id, roots[id], node->self});
        } else {
            roots[id] = id ? find_node(inverted, node->place) : 0;
            inverted->nodes.items[roots[id]].self = node->self;
            inverted->nodes.items[roots[id]].total = node->total;
        }
    }
}

static void climb_one_level(struct climbers *climbers, struct call_tree *inverted,
                            const struct call_tree *tree)
{
    node_id node = 0;
    FOR_EACH (climber, climbers) {
        struct call_place place = tree->nodes.items[climber->source].place;
        climber->source = place.parent;
        place.parent = climber->inverted;
        if (memcmp(&inverted->nodes.items[node].place, &place, sizeof place) != 0)
            node = find_node(inverted, place);
        climber->inverted = node;
        inverted->nodes.items[node].total += climber->weight;
    }
}

bool call_tree_invert(struct call_tree *inverted, const struct call_tree *tree, int64_t least)
{
    add_root(inverted);
    AUTO_FREE struct climbers climbers = {0};
    start_climbers(&climbers, inverted, tree);
    while (climbers.count) {
        climb_one_level(&climbers, inverted, tree);
        if (inverted->nodes.count > CALL_TREE_MAX_INVERTED)
            return false;
        size_t kept = 0;
        FOR_EACH (climber, &climbers) {
            struct call_node *node = &inverted->nodes.items[climber->inverted];
            if (!call_tree_is_call(tree, climber->source))
                node->self += climber->weight;
            else if (llabs(node->total) >= least)
                climbers.items[kept++] = *climber;
        }
        climbers.count = kept;
    }
    finish(inverted);
    return true;
}

struct ranked_node {
    int64_t size;
    node_id node;
};

static int lightest_first(const void *left, const void *right)
{
    const struct ranked_node *a = left, *b = right;
    return a->size != b->size ? COMPARE(a->size, b->size) : COMPARE(b->node, a->node);
}

void call_tree_sort(struct call_tree *tree)
{
    AUTO_VECTOR(struct ranked_node) children = {0};
    const struct call_node *nodes = tree->nodes.items;
    FOR_EACH (parent, &tree->nodes) {
        children.count = 0;
        for (node_id child = parent->first_child; child; child = nodes[child].next_sibling)
            vector_push(&children, {llabs(nodes[child].total), child});
        if (children.count < 2)
            continue;
        vector_sort(&children, lightest_first);
        parent->first_child = 0;
        FOR_EACH (child, &children)
            link_child(tree, child->node);
    }
}

bool *call_tree_outermost(const struct call_tree *tree, const uint32_t *rows, size_t row_count)
{
    bool *outermost = NEW_ARRAY(bool, tree->nodes.count);
    AUTO_FREE bool *is_open = NEW_ARRAY(bool, row_count);
    node_id node = 0, previous = 0;
    do {
        for (; previous != tree->nodes.items[node].place.parent;
             previous = tree->nodes.items[previous].place.parent)
            if (outermost[previous])
                is_open[rows[previous]] = false;
        if (rows[node] != NOT_FOUND && !is_open[rows[node]])
            outermost[node] = is_open[rows[node]] = true;
        previous = node;
    } while ((node = call_tree_next(tree, node, true, NULL)));
    return outermost;
}
