// The page's own table of stacks: those that it uses, and a bounded number of them.
//
// Past the bound, the lightest stacks become `heavy callers;[omitted];innermost frame`, so own
// costs stay exact.
#pragma once

#include "analyse/weights.h"

#define MARKER_OMITTED "[omitted]"

struct page_stacks {
    TABLE(struct stack) rows;
    const struct profile *profile;
    uint32_t *row_of; // by the profile's stack; 0 until it is used
    VECTOR(stack_id) pending;
    size_t limit;
    // Only if the profile has more stacks than that.
    float *shares; // by stack: its largest share of any metric, callees included
    float least_share;
    frame_id omitted;
};

void page_stacks_init(struct page_stacks *stacks, struct profile *profile,
                      const struct weights *weights, size_t limit);
void page_stacks_deinit(struct page_stacks *stacks);

uint32_t page_stacks_add(struct page_stacks *stacks, stack_id stack);

static inline uint32_t page_stacks_row(struct page_stacks *stacks, stack_id stack)
{
    return stacks->row_of[stack] || !stack ? stacks->row_of[stack] : page_stacks_add(stacks, stack);
}

static inline bool page_stacks_keep_whole(const struct page_stacks *stacks, stack_id stack)
{
    return !stacks->shares || !stacks->profile->stacks.items[stack].caller ||
           stacks->shares[stack] >= stacks->least_share;
}
