#include "profile/clocks.h"

static int compare_points(const void *left, const void *right)
{
    const struct clock_point *a = left, *b = right;
    return a->clock != b->clock ? COMPARE(a->clock, b->clock) : COMPARE(a->local, b->local);
}

static int compare_readings(const void *left, const void *right)
{
    const struct clock_point *a = left, *b = right;
    int order = compare_points(a, b);
    return order ? order : COMPARE(a->reference, b->reference);
}

void clocks_init(struct clocks *clocks, const struct profile *profile)
{
    *clocks = (struct clocks){0};
    FOR_EACH (point, &profile->clock_points)
        if (point->clock)
            vector_push(clocks, *point);
    vector_sort(clocks, compare_readings);
    // Close readings can contradict each other, but a correction must never reorder facts.
    for (size_t i = 1; i < clocks->count; i++) {
        struct clock_point *point = &clocks->items[i], *earlier = point - 1;
        if (point->clock == earlier->clock)
            point->reference = MAX(point->reference, earlier->reference);
    }
}

void clocks_deinit(struct clocks *clocks)
{
    vector_deinit(clocks);
}

uint64_t clocks_correct(const struct clocks *clocks, uint32_t clock, uint64_t local)
{
    struct clock_point key = {.clock = clock, .local = local};
    size_t low = 0;
    for (size_t high = clocks->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (compare_points(&clocks->items[middle], &key) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    const struct clock_point *before =
        low > 0 && clocks->items[low - 1].clock == clock ? &clocks->items[low - 1] : NULL;
    const struct clock_point *after =
        low < clocks->count && clocks->items[low].clock == clock ? &clocks->items[low] : NULL;
    if (before && after)
        return before->reference +
               (uint64_t)((__uint128_t)(local - before->local) *
                          (after->reference - before->reference) / (after->local - before->local));
    if (before)
        return before->reference + MIN(local - before->local, UINT64_MAX - before->reference);
    return after ? after->reference - MIN(after->local - local, after->reference) : local;
}
