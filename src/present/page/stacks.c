#include "present/page/stacks.h"

#include <math.h>

// Shares are ranked by their binary exponent.
#define RANKS 64

static float *find_shares(const struct profile *profile, const struct weights *weights)
{
    float *shares = NEW_ARRAY(float, profile->stacks.count);
    for (size_t row = 0; row < weights->rows.count; row++) {
        float largest = 0;
        for (metric_id metric = 1; metric < weights->columns.count; metric++)
            if (weights_total(weights, metric))
                largest = fmaxf(largest, fabsf((float)weights_get(weights, metric, row) /
                                               (float)weights_total(weights, metric)));
        shares[weights->rows.items[row].stack] += fmaxf(largest, ldexpf(1, -RANKS + 1));
    }
    for (stack_id stack = profile->stacks.count - 1; stack; stack--)
        shares[profile->stacks.items[stack].caller] += shares[stack];
    return shares;
}

// The least share with which a stack is kept whole; 0 if all that are in use fit.
static float find_least_share(const float *shares, size_t count, size_t limit)
{
    size_t of_rank[RANKS] = {0}, in_use = 0;
    for (size_t stack = 0; stack < count; stack++) {
        if (shares[stack] > 0) {
            of_rank[MAX(-ilogbf(shares[stack]), 0)]++;
            in_use++;
        }
    }
    if (in_use <= limit)
        return 0;
    int rank = 0;
    for (size_t kept = of_rank[0]; kept + of_rank[rank + 1] <= limit / 2; rank++)
        kept += of_rank[rank + 1];
    return ldexpf(1, -rank);
}

void page_stacks_init(struct page_stacks *stacks, struct profile *profile,
                      const struct weights *weights, size_t limit)
{
    *stacks = (struct page_stacks){.profile = profile, .limit = limit};
    stacks->row_of = NEW_ARRAY(uint32_t, profile->stacks.count);
    vector_push(&stacks->rows, {0});
    if (profile->stacks.count <= limit)
        return;
    stacks->omitted = profile_marker(profile, MARKER_OMITTED);
    stacks->shares = find_shares(profile, weights);
    stacks->least_share = find_least_share(stacks->shares, profile->stacks.count, limit);
}

void page_stacks_deinit(struct page_stacks *stacks)
{
    table_deinit(&stacks->rows);
    vector_deinit(&stacks->pending);
    free(stacks->row_of);
    free(stacks->shares);
}

static uint32_t add_whole(struct page_stacks *stacks, stack_id stack)
{
    const struct stack *nodes = stacks->profile->stacks.items;
    for (; stack && !stacks->row_of[stack]; stack = nodes[stack].caller)
        vector_push(&stacks->pending, stack);
    uint32_t row = stacks->row_of[stack];
    while (stacks->pending.count) {
        stack = stacks->pending.items[--stacks->pending.count];
        vector_push(&stacks->rows, {row, nodes[stack].frame});
        row = stacks->row_of[stack] = stacks->rows.count - 1;
    }
    return row;
}

static uint32_t add_shortened(struct page_stacks *stacks, stack_id stack)
{
    const struct stack *nodes = stacks->profile->stacks.items;
    stack_id heavy = nodes[stack].caller;
    while (!page_stacks_keep_whole(stacks, heavy))
        heavy = nodes[heavy].caller;
    bool has_room = stacks->rows.count < stacks->limit;
    uint32_t row = has_room ? add_whole(stacks, heavy) : 0;
    if (!has_room || heavy != nodes[stack].caller)
        row = table_intern(&stacks->rows, {row, stacks->omitted});
    return stacks->row_of[stack] = table_intern(&stacks->rows, {row, nodes[stack].frame});
}

uint32_t page_stacks_add(struct page_stacks *stacks, stack_id stack)
{
    return page_stacks_keep_whole(stacks, stack) ? add_whole(stacks, stack)
                                                 : add_shortened(stacks, stack);
}
