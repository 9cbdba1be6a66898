// The rows that the browser lists. Opening a function's row adds its callers or callees under it.
#pragma once

#include "analyse/tally.h"

enum outline_kind {
    OUTLINE_CALLERS, // all functions, which open to their callers
    OUTLINE_CALLEES, // the same, to their callees
    OUTLINE_TREE,    // the outermost functions, to their callees
    OUTLINE_THREADS,
    OUTLINE_MODULES,
    OUTLINE_KINDS,
};

// One place in the call tree where a row's chain of calls is found.
struct occurrence {
    node_id innermost; // whose costs count
    node_id open_end;  // from which the chain goes on
};

// Under another, a row stands for the chain of calls that leads to it, and a stack counts once in
// its total. In a profile without stacks it stands for the one call.
struct outline_row {
    struct tally_key key;
    struct cost cost;
    size_t depth;
    bool is_open, is_end; // an end is known to open to nothing
    VECTOR(struct occurrence) occurrences;
};

struct outline_rows {
    VECTOR_FIELDS(struct outline_row);
};

struct outline {
    const struct study *study;
    struct call_tree tree;
    struct tree_extent *extents; // by node
    enum outline_kind kind;
    struct tally tally;
    struct outline_rows rows;
};

// Fills a zeroed outline, which has no rows yet. The study must outlive it.
void outline_init(struct outline *outline, const struct study *study);
void outline_deinit(struct outline *outline);

// Lists anew, in the study's present metric, the rows in whose names `search` is found.
// A tree keeps all its rows, and is opened down to the heaviest call of such a function.
// Returns the row for the cursor.
size_t outline_list(struct outline *outline, enum outline_kind kind, bool by_total,
                    const char *search);

// False if the row opens to nothing.
bool outline_open(struct outline *outline, size_t index);
void outline_close(struct outline *outline, size_t index);
// The row that it is under, or itself.
size_t outline_parent(const struct outline *outline, size_t index);

// What a row is called. The text is not escaped.
void outline_add_name(struct buffer *into, const struct outline *outline, struct tally_key key,
                      bool in_full);
