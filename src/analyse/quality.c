#include "analyse/quality.h"

#include "analyse/names.h"

void quality_deinit(struct quality *quality)
{
    vector_deinit(&quality->truncated.modules);
    vector_deinit(&quality->unnamed.modules);
    table_deinit(&quality->losses);
}

static int largest_first(const void *left, const void *right)
{
    const struct module_share *a = left, *b = right;
    return a->share != b->share ? COMPARE(b->share, a->share) : COMPARE(a->module, b->module);
}

static void set_shortfall(struct shortfall *shortfall, const int64_t *by_module, size_t count,
                          int64_t whole)
{
    int64_t sum = 0;
    for (module_id module = 0; module < count; module++) {
        if (by_module[module])
            vector_push(&shortfall->modules, {module, (double)by_module[module] / (double)whole});
        sum += by_module[module];
    }
    shortfall->share = sum ? (double)sum / (double)whole : 0;
    vector_sort(&shortfall->modules, largest_first);
}

// By stack: for a truncated one, its outermost node that is not the marker, if it has one; else 0.
static stack_id *find_stumps(const struct profile *profile)
{
    AUTO_FREE bool *truncated = stacks_under_marker(profile, MARKER_TRUNCATED);
    if (!truncated)
        return NULL;
    const struct stack *stacks = profile->stacks.items;
    stack_id *stumps = NEW_ARRAY(stack_id, profile->stacks.count);
    for (stack_id id = 1; id < profile->stacks.count; id++)
        if (truncated[id])
            stumps[id] =
                truncated[stacks[stacks[id].caller].caller] ? stumps[stacks[id].caller] : id;
    return stumps;
}

static module_id module_of(const struct profile *profile, stack_id stack)
{
    return profile->frames.items[profile->stacks.items[stack].frame].module;
}

static void assess_stacks(struct quality *quality, const struct profile *profile,
                          const struct weights *weights, metric_id metric)
{
    size_t module_count = profile->modules.count;
    AUTO_FREE int64_t *truncated = NEW_ARRAY(int64_t, module_count);
    AUTO_FREE int64_t *unnamed = NEW_ARRAY(int64_t, module_count);
    AUTO_FREE stack_id *stumps = find_stumps(profile);
    int64_t whole = 0, unsampled = 0;
    for (size_t row = 0; row < weights->rows.count; row++) {
        stack_id stack = weights->rows.items[row].stack;
        function_id function = stack_function(profile, stack);
        int64_t size = llabs(weights_get(weights, metric, row));
        whole += size;
        if (stumps && stumps[stack])
            truncated[module_of(profile, stumps[stack])] += size;
        if (function_is_marker(profile, function, MARKER_UNSAMPLED))
            unsampled += size;
        if (!function || profile->functions.items[function].flags & FUNCTION_UNNAMED)
            unnamed[module_of(profile, stack)] += size;
    }
    quality->unsampled = unsampled ? (double)unsampled / (double)whole : 0;
    set_shortfall(&quality->truncated, truncated, module_count, whole);
    set_shortfall(&quality->unnamed, unnamed, module_count, whole);
}

static void add_loss(struct quality *quality, const struct profile *profile,
                     const struct fact *fact)
{
    const struct attribute *remedy = profile_find_attribute(profile, fact->attributes, "remedy");
    for (uint32_t i = 0; i < fact->weight_count; i++) {
        struct loss_cause cause = {fact->name, remedy ? remedy->string : 0,
                                   fact->weights[i].metric};
        uint32_t row = table_intern_by(&quality->losses, cause, {cause});
        add_saturating(&quality->losses.items[row].amount, fact->weights[i].value);
    }
}

// Nobody knows the stack of a lost sample, so losses are set against all samples of their time.
static struct error *assess_losses(struct quality *quality, struct profile *profile,
                                   const struct selection *selection, const struct weights *weights)
{
    struct selection all = {.from = selection->from, .until = selection->until};
    metric_id samples = profile_find_metric(profile, "samples");
    OWNED(selected) *facts = selected_create(profile, &all, SCAN(FACT_LOSS), false);
    double lost = 0;
    for (const struct fact *fact; (fact = selected_next(facts));) {
        add_loss(quality, profile, fact);
        lost += (double)fact_weight(profile, fact, samples);
    }
    if (lost <= 0)
        return selected_outcome(facts);
    CLEANUP(weights_deinit) struct weights unfiltered = {0};
    if (selection->tracks.count || selection->stacks.count) {
        TRY(weights_sum(&unfiltered, profile, &all));
        weights = &unfiltered;
    }
    const struct weight_column *kept = &weights->columns.items[samples];
    quality->lost = lost / (lost + (double)llabs(kept->total + kept->idle));
    return selected_outcome(facts);
}

struct error *quality_assess(struct quality *quality, struct profile *profile,
                             const struct selection *selection, const struct weights *weights)
{
    assess_stacks(quality, profile, weights, selection->metric);
    return assess_losses(quality, profile, selection, weights);
}
