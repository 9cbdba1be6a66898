// The part of the accounts that turns them into facts.
#include <math.h>

#include "analyse/heap.h"
#include "collect/heap/accounts.h"

struct entry {
    const struct heap_metrics *metrics;
    struct weight weights[HEAP_METRIC_COUNT];
    uint32_t count;
};

static void add_sum(struct entry *entry, enum heap_metric metric, int64_t value)
{
    if (value)
        entry->weights[entry->count++] = (struct weight){entry->metrics->ids[metric], value};
}

// The fraction stays for the next time, so that rounding does not add up.
static int64_t take_whole(double *sum)
{
    double whole = *sum ? round(*sum) : 0;
    *sum -= whole;
    return (int64_t)whole;
}

static void add_allocated(struct entry *entry, struct holding *allocated)
{
    add_sum(entry, HEAP_ALLOC_COUNT, take_whole(&allocated->count));
    add_sum(entry, HEAP_ALLOC_BYTES, allocated->bytes);
    allocated->bytes = 0;
}

static void add_snapshot(struct entry *entry, enum heap_metric metric, int64_t value,
                         int64_t *written)
{
    if (value != *written)
        entry->weights[entry->count++] = (struct weight){entry->metrics->ids[metric], value};
    *written = value;
}

static void fill_entry(struct entry *entry, struct heap_accounts *accounts, size_t index)
{
    struct heap_site *site = &accounts->sites.items[index];
    struct written_site *written = &accounts->written.items[index];
    add_allocated(entry, &site->allocated);
    add_sum(entry, HEAP_SHORT_LIVED, take_whole(&site->short_lived));
    add_sum(entry, HEAP_GROWTH_BYTES, site->live.bytes - written->live_bytes);
    add_snapshot(entry, HEAP_LIVE_BYTES, site->live.bytes, &written->live_bytes);
    add_snapshot(entry, HEAP_LIVE_COUNT, (int64_t)(site->live.count + 0.5), &written->live_count);
    add_snapshot(entry, HEAP_PEAK_BYTES, heap_site_peak(accounts, site), &written->peak);
    if (!accounts->sample_interval)
        return;
    struct site_sampling *sampling = &accounts->samplings.items[index];
    add_sum(entry, HEAP_SAMPLES, sampling->samples);
    add_sum(entry, HEAP_COUNT_VARIANCE, llround(sampling->count_variance));
    *sampling = (struct site_sampling){0};
}

static void add_fact(struct profile *profile, struct fact fact, struct entry *entry)
{
    fact.weights = entry->weights;
    fact.weight_count = entry->count;
    if (entry->count)
        profile_add(profile, &fact);
    entry->count = 0;
}

void heap_accounts_write(struct heap_accounts *accounts, struct profile *profile, track_id track,
                         uint64_t time)
{
    struct heap_metrics metrics = heap_metrics_define(profile, accounts->sample_interval);
    struct entry entry = {&metrics};
    vector_extend(&accounts->written, accounts->sites.count);
    for (size_t i = 0; i < accounts->sites.count; i++) {
        const struct heap_site *site = &accounts->sites.items[i];
        fill_entry(&entry, accounts, i);
        if (entry.count)
            add_fact(profile,
                     (struct fact){FACT_SAMPLE, site->key.track, time, .stack = site->key.stack},
                     &entry);
    }
    struct fact bucket = {FACT_HISTOGRAM, track, time, .name = profile_string(profile, HEAP_SIZES)};
    for (size_t i = 0; i < SIZE_CLASSES; i++) {
        bucket.high = INT64_C(1) << i;
        bucket.low = bucket.high / 2;
        add_allocated(&entry, &accounts->sizes[i]);
        add_fact(profile, bucket, &entry);
    }
}
