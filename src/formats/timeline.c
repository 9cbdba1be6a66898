#include "formats/timeline.h"

#define GAPS_FOR_INTERVAL 10000

void timeline_deinit(struct timeline *timeline)
{
    weights_deinit(&timeline->weights);
    vector_deinit(&timeline->steps);
    call_tree_deinit(&timeline->tree);
    FOR_EACH (steps, &timeline->of_track)
        vector_deinit(steps);
    vector_deinit(&timeline->of_track);
}

static struct error *read_samples(struct timeline *timeline, struct profile *profile,
                                  const struct selection *selection, attribute_id skipped)
{
    OWNED(selected) *facts =
        selected_create(profile, selection, SCAN(FACT_SAMPLE), timeline->has_times);
    for (const struct fact *fact; (fact = selected_next(facts));) {
        int64_t weight = fact_weight(profile, fact, selection->metric);
        if (!weight || (skipped && fact->attributes == skipped))
            continue;
        uint32_t row = table_intern(&timeline->weights.rows, {fact->track, fact->stack});
        vector_push(&timeline->steps, {fact->time, weight, row});
    }
    return selected_outcome(facts);
}

static struct error *read_rows(struct timeline *timeline, struct profile *profile,
                               const struct selection *selection)
{
    TRY(weights_sum(&timeline->weights, profile, selection));
    uint64_t start = profile_time_range(profile).start;
    for (uint32_t row = 0; row < timeline->weights.rows.count; row++) {
        int64_t weight = weights_get(&timeline->weights, selection->metric, row);
        if (weight)
            vector_push(&timeline->steps, {start, weight, row});
    }
    return NULL;
}

struct error *timeline_read(struct timeline *timeline, struct profile *profile,
                            const struct selection *selection, attribute_id attributes_to_skip)
{
    struct time_range range = profile_time_range(profile);
    timeline->has_times =
        range.start < range.end && profile->metrics.items[selection->metric].kind == METRIC_SUM;
    TRY(timeline->has_times ? read_samples(timeline, profile, selection, attributes_to_skip)
                            : read_rows(timeline, profile, selection));
    int64_t total = 0;
    FOR_EACH (step, &timeline->steps) {
        if (step->weight < 0)
            return error_create("it has negative weights, which this format cannot hold; "
                                "pprof, callgrind and csv can");
        if (__builtin_add_overflow(total, step->weight, &total))
            return error_create("its weights add up to more than the limit of 2^63");
    }
    return NULL;
}

void timeline_arrange(struct timeline *timeline, struct profile *profile,
                      struct call_tree_options options)
{
    struct call_tree *tree = &timeline->tree;
    call_tree_build(tree, profile, &timeline->weights, options);
    node_id unknown = tree->nodes.count; // for samples without a stack
    vector_push(&tree->nodes, {0});
    vector_extend(&timeline->of_track, profile->tracks.count);
    FOR_EACH (step, &timeline->steps) {
        step->node = tree->node_of_row.items[step->row] ?: unknown;
        vector_push(&timeline->of_track.items[timeline->weights.rows.items[step->row].track],
                    *step);
    }
    vector_deinit(&timeline->steps);
}

static int compare_gaps(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

uint64_t timeline_interval(const struct timeline *timeline)
{
    AUTO_VECTOR(uint64_t) gaps = {0};
    FOR_EACH (steps, &timeline->of_track)
        for (size_t i = 1; i < steps->count && gaps.count < GAPS_FOR_INTERVAL; i++)
            if (steps->items[i].time > steps->items[i - 1].time)
                vector_push(&gaps, steps->items[i].time - steps->items[i - 1].time);
    vector_sort(&gaps, compare_gaps);
    return gaps.count ? gaps.items[gaps.count / 2] : 0;
}
