// Self and total costs by function, line, module, thread or a combination of them.
//
// A stack counts once in a row's total, however often it passes through the row. Where there are
// arcs in place of stacks, a total is the row's own cost and that of its calls; for rows that call
// one another in a cycle this is an upper bound, and never more than the whole cycle cost.
#pragma once

#include "analyse/call_tree.h"
#include "analyse/study.h"

enum tally_by {
    BY_FUNCTION = 1,
    BY_LINE = 2,
    BY_MODULE = 4,
    BY_THREAD_NAME = 8,
    BY_THREAD = 16,
    BY_PROCESS = 32,
};

#define BY_ANY_CODE (BY_FUNCTION | BY_LINE | BY_MODULE)
#define BY_ANY_TRACK (BY_THREAD_NAME | BY_THREAD | BY_PROCESS)

// What a row stands for. A field that it is not told apart by is 0.
struct tally_key {
    function_id function;
    module_id module; // also set by function
    site_id line;
    track_id thread; // by name: the first thread of that name
    track_id process;
};

struct cost {
    int64_t self, total;
};

struct tally {
    // By function: the one that it counts as. It may be set before tally_build().
    const function_id *stand_ins;
    unsigned by;
    TABLE(struct tally_key) keys;
    VECTOR(struct cost *) costs; // by metric, then by row; NULL for a metric that nothing has
};

// These fill a zeroed tally.
void tally_build(struct tally *tally, const struct study *study, unsigned by);
// The functions that call this one, or that it calls, with what those calls cost in all.
// `tree` has merged roots, and is weighed anew.
void tally_callers(struct tally *tally, const struct study *study, struct call_tree *tree,
                   function_id function);
void tally_callees(struct tally *tally, const struct study *study, struct call_tree *tree,
                   function_id function);
void tally_deinit(struct tally *tally);

static inline struct cost tally_cost(const struct tally *tally, metric_id metric, uint32_t row)
{
    const struct cost *costs = tally->costs.items[metric];
    return costs ? costs[row] : (struct cost){0};
}

struct ranked_row {
    uint32_t row;
    int64_t first, second; // the sizes that it is ranked by
    const char *name;      // settles ties
};

struct ranking {
    VECTOR_FIELDS(struct ranked_row);
};

// Adds the rows that have a cost in any metric, largest first in the study's own.
void tally_rank(const struct tally *tally, const struct study *study, bool by_total,
                struct ranking *ranking);
