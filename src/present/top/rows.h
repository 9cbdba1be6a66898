// Which tasks are listed, and in what order.
#pragma once

#include "present/top/columns.h"

struct row_order {
    enum task_column sorted;
    bool is_inverted, is_tree;
    bool has_threads, hides_kernel_threads;
    const char *user, *filter; // either may be NULL
};

struct task_row {
    struct task *task;
    double key;
    // In a tree: bit N is set if the ancestor at depth N + 1, or the row itself, has a sibling
    // further down.
    uint64_t branches;
    uint32_t depth;
    bool has_children;
};

struct task_rows {
    VECTOR_FIELDS(struct task_row);
};

// Replaces the rows, which are valid as long as the tasks. With `keeps_places`, tasks stay in the
// order that they last had, and new ones follow.
void task_rows_build(struct task_rows *rows, const struct overview *overview,
                     const struct row_order *order, bool keeps_places);

// Whether the command or the name holds the text, in either case, or the text is its PID.
// `a|b` matches either.
bool task_matches(const struct task *task, const char *text);
// Adds the lines that lead to a row of a tree, and its command.
void task_row_add_command(struct buffer *into, const struct task_row *row, bool with_folder);
