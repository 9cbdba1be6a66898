#include "analyse/faults.h"

static void count_fault(struct fault *fault, const struct profile *profile, const struct fact *fact)
{
    if (!fault->count++ && fact->weight_count)
        fault->weight.metric = fact->weights[0].metric;
    uint64_t added = fact_weight(profile, fact, fault->weight.metric);
    fault->weight.value = (int64_t)(fault->weight.value + added);
}

static int most_frequent_first(const void *left, const void *right)
{
    const struct fault *a = left, *b = right;
    return COMPARE(b->count, a->count)
               ?: COMPARE(a->key.kind, b->key.kind) ?: COMPARE(a->key.stack, b->key.stack);
}

struct error *faults_sum(struct faults *faults, struct profile *profile,
                         const struct selection *selection)
{
    AUTO_TABLE(struct fault) sums = {0};
    OWNED(selected) *facts = selected_create(profile, selection, SCAN(FACT_ERROR), false);
    for (const struct fact *fact; (fact = selected_next(facts));) {
        size_t row = table_intern_by(&sums, key, {{fact->name, fact->stack}, fact->attributes});
        count_fault(&sums.items[row], profile, fact);
    }
    FOR_EACH (sum, &sums)
        vector_push(faults, *sum);
    vector_sort(faults, most_frequent_first);
    return selected_outcome(facts);
}
