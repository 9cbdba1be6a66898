#include "analyse/durations.h"

#include <math.h>

void durations_deinit(struct durations *durations)
{
    vector_deinit(&durations->exact);
    free(TAKE(durations->buckets));
}

void durations_add_exactly(struct durations *durations, int64_t duration)
{
    vector_push(&durations->exact, duration);
    if (durations->exact.count <= DURATIONS_KEPT_EXACTLY)
        return;
    durations->buckets = NEW_ARRAY(int64_t, duration_bucket(INT64_MAX) + 1);
    FOR_EACH (each, &durations->exact)
        durations->buckets[duration_bucket(*each)]++;
    vector_deinit(&durations->exact);
}

static int64_t middle_of(size_t bucket)
{
    size_t shift = MAX(bucket >> DURATION_BUCKET_BITS, 1) - 1;
    return (int64_t)(((bucket - (shift << DURATION_BUCKET_BITS)) << shift) + (1ULL << shift) / 2);
}

static int compare_durations(const void *a, const void *b)
{
    return COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

int64_t durations_quantile(struct durations *durations, double share)
{
    // The margin keeps 99% of 100 from rounding up to 100.
    int64_t rank = (int64_t)ceil(share * (double)durations->count * (1 - 1e-12));
    if (rank < 1)
        return 0;
    if (!durations->buckets) {
        vector_sort(&durations->exact, compare_durations);
        return durations->exact.items[rank - 1];
    }
    size_t bucket = 0;
    while ((rank -= durations->buckets[bucket]) > 0)
        bucket++;
    return MIN(middle_of(bucket), durations->longest);
}
