// Stacks merged by their labels. Unlike the call tree, it joins what is called the same, such as
// the overloads of a function, and so it can hold two profiles at once.
//
// Node 0 is the root, which has no label. A node comes after its parent.
#pragma once

#include "analyse/fold_labels.h"
#include "analyse/weights.h"

typedef uint32_t fold_id;

struct fold_node {
    fold_id parent, first_child, next_sibling; // 0 for none
    uint32_t text : 29, kind : 3;              // of its label
};

enum fold_side {
    FOLD_CURRENT,
    FOLD_BASELINE,
    FOLD_SIDES
};

struct fold_tree {
    struct string_table texts;
    VECTOR(struct fold_node) nodes;
    struct hash_index later_children; // most nodes are a first child, and need no look-up
    VECTOR(int64_t) self[FOLD_SIDES]; // by node; it may be shorter, if the rest are 0
    bool is_partial;                  // reversing it left nodes out
};

// One metric of one profile.
struct fold_source {
    struct profile *profile;
    const struct weights *weights;
    metric_id metric;
    struct fold_naming naming;
};

void fold_tree_deinit(struct fold_tree *tree);

// Adds to a tree, which is zeroed at first. Stacks lie under their threads, where they have any.
void fold_tree_add(struct fold_tree *tree, enum fold_side side, const struct fold_source *source);

// Turns every stack round, its thread too. The result can be far larger, so a node that weighs
// less than `least` on both sides gets no children, and has their weight as its own.
void fold_tree_reverse(struct fold_tree *tree, int64_t least);

static inline int64_t fold_self(const struct fold_tree *tree, enum fold_side side, fold_id node)
{
    return node < tree->self[side].count ? tree->self[side].items[node] : 0;
}

// By node: its weight with that of all below it. The caller frees it.
int64_t *fold_totals(const struct fold_tree *tree, enum fold_side side);

static inline struct interned_string fold_text(const struct fold_tree *tree, fold_id node)
{
    return tree->texts.items[tree->nodes.items[node].text];
}
