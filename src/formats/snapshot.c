#include "formats/snapshot.h"

void snapshot_deinit(struct snapshot *snapshot)
{
    table_deinit(&snapshot->sums);
}

void snapshot_add_sample(struct snapshot *snapshot, struct profile *profile, struct fact sample)
{
    struct weight summable[FACT_MAX_WEIGHTS];
    uint32_t count = 0;
    for (uint32_t i = 0; i < sample.weight_count; i++) {
        struct weight weight = sample.weights[i];
        if (!weight.value)
            continue;
        if (profile->metrics.items[weight.metric].kind == METRIC_SUM) {
            summable[count++] = weight;
            continue;
        }
        uint32_t row =
            table_intern_by(&snapshot->sums, key, {{sample.track, sample.stack, weight.metric}});
        snapshot->sums.items[row].value += weight.value;
    }
    sample.weights = summable;
    sample.weight_count = count;
    if (count)
        profile_add(profile, &sample);
}

void snapshot_finish(const struct snapshot *snapshot, struct profile *profile)
{
    FOR_EACH (sum, &snapshot->sums) {
        struct weight weight = {sum->key.metric, (int64_t)sum->value};
        profile_add(profile, &(struct fact){.kind = FACT_SAMPLE,
                                            .track = sum->key.track,
                                            .stack = sum->key.stack,
                                            .weights = &weight,
                                            .weight_count = 1});
    }
}
