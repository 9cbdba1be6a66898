#include "analyse/arcs.h"

void arcs_deinit(struct arcs *arcs)
{
    table_deinit(&arcs->rows);
    FOR_EACH (column, &arcs->columns)
        vector_deinit(&column->values);
    vector_deinit(&arcs->columns);
}

struct adder {
    struct arcs *arcs;
    const struct profile *profile;
    int64_t *sizes; // by metric
    size_t metrics_in_use;
};

static struct error *add_weight(struct adder *adder, uint32_t row, struct weight weight)
{
    const struct metric *metrics = adder->profile->metrics.items;
    for (metric_id metric = weight.metric; metric; metric = metrics[metric].part_of) {
        struct weight_column *column = &adder->arcs->columns.items[metric];
        if (!column->values.count && ++adder->metrics_in_use > WEIGHTS_MAX_METRICS)
            return weights_have_too_many_metrics();
        if (!add_size(&adder->sizes[metric], weight.value))
            return weights_are_too_large(adder->profile, metric);
        vector_extend(&column->values, row + 1);
        column->values.items[row] += weight.value;
        column->total += weight.value;
    }
    return NULL;
}

struct error *arcs_sum(struct arcs *arcs, struct profile *profile,
                       const struct selection *selection)
{
    vector_extend(&arcs->columns, profile->metrics.count);
    AUTO_FREE int64_t *sizes = NEW_ARRAY(int64_t, profile->metrics.count);
    struct adder adder = {arcs, profile, sizes};
    OWNED(scan) *scan = scan_create(
        profile, (struct scan_options){SCAN(FACT_ARC), selection->from, selection->until});
    for (const struct fact *fact; (fact = scan_next(scan));) {
        if (selection->stacks.count)
            return error_create("it holds calls but no stacks, so it cannot be filtered by "
                                "function or module; --function shows callers and callees");
        if (!selection_has_track(selection, fact->track))
            continue;
        uint32_t row = table_intern(&arcs->rows, {fact->track, fact->peer_stack, fact->stack});
        for (uint32_t i = 0; i < fact->weight_count; i++)
            TRY(add_weight(&adder, row, fact->weights[i]));
    }
    return scan_outcome(scan);
}
