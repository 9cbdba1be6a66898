// The call tree over functions, with inlined calls as calls of their own.
//
// Node 0 is the root, which stands for everything. A node comes after its parent, so one pass
// over the nodes, forwards or backwards, does what recursion would.
#pragma once

#include "analyse/weights.h"

#define CALL_TREE_MAX_INVERTED 4000000

typedef uint32_t node_id;

struct call_place {
    node_id parent;
    function_id function; // 0 for the root and for a thread
    track_id track;       // of a thread's node; else 0
    site_id line;         // with `by_line`: a site with no caller, for its file and line
};

struct call_node {
    struct call_place place;
    node_id first_child, next_sibling; // 0 for none
    int64_t self, total;
};

enum call_roots {
    ROOTS_MERGED,         // the outermost functions lie right under the root
    ROOTS_BY_THREAD,      // under a node for each track
    ROOTS_BY_THREAD_NAME, // under a node for each name, which has a track of that name
};

struct call_tree_options {
    enum call_roots roots;
    bool by_line; // a node for each line of a function
};

struct call_tree {
    TABLE(struct call_node) nodes;
    VECTOR(node_id) node_of_row; // by row of the weights; empty in an inverted tree
};

// Fills a zeroed tree, in time that follows the number of distinct calls and not their depth.
// It has nodes for all rows, whatever they weigh; call_tree_weigh() gives them their weights.
void call_tree_build(struct call_tree *tree, struct profile *profile, const struct weights *weights,
                     struct call_tree_options options);
void call_tree_deinit(struct call_tree *tree);

// Sets `self` and `total` of every node. It can be done again for another metric.
void call_tree_weigh(struct call_tree *tree, const struct weights *weights, metric_id metric);

// Fills a zeroed tree with the stacks of a weighed one, innermost function first; threads stay
// right under the root. `self` is the weight of the stacks that begin at a node. An inverted tree
// can be far larger than its source, so a node that weighs less than `least` gets no children.
// It is false, and the tree unfinished, if that is still more than CALL_TREE_MAX_INVERTED nodes.
MUST_USE bool call_tree_invert(struct call_tree *inverted, const struct call_tree *tree,
                               int64_t least);

// Links each node's children heaviest first. Until then they are in the order of their numbers.
void call_tree_sort(struct call_tree *tree);

// By node: whether no node above it has the same row. `rows` is by node too, and may hold
// NOT_FOUND. The caller frees the result.
bool *call_tree_outermost(const struct call_tree *tree, const uint32_t *rows, size_t row_count);

// False for the root and for a thread.
static inline bool call_tree_is_call(const struct call_tree *tree, node_id node)
{
    return node && !tree->nodes.items[node].place.track;
}

// The node after this one in a depth-first walk from the root, or 0 at its end. With `descend`
// false, the node's children are passed over. `depth`, unless NULL, follows the walk.
static inline node_id call_tree_next(const struct call_tree *tree, node_id node, bool descend,
                                     size_t *depth)
{
    const struct call_node *nodes = tree->nodes.items;
    ptrdiff_t change = 1;
    node_id next = descend ? nodes[node].first_child : 0;
    for (; !next && node; node = nodes[node].place.parent, change--)
        next = nodes[node].next_sibling;
    if (depth)
        *depth += change;
    return next;
}
