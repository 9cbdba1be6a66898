#include "analyse/zones.h"

#include "analyse/durations.h"
#include "analyse/weights.h"

// A name on one track.
struct share {
    struct share_key {
        string_id name;
        track_id track;
    } key;
    uint32_t sum;
    attribute_id attributes; // the last that were seen, which say:
    bool is_unfinished;
    uint64_t covered_until; // the total has the track's time up to here
};

struct sum {
    struct share_key key;
    struct zone zone;
    struct durations durations;
};

struct open_spans {
    VECTOR_FIELDS(struct open_span {
        uint32_t sum;
        uint64_t end;
    });
};

struct summer {
    const struct profile *profile;
    bool is_by_track;
    TABLE(struct sum) sums;
    TABLE(struct share) shares;
    VECTOR(uint32_t) last_share;    // by name, plus one: it is seldom on another track next time
    VECTOR(struct open_spans) open; // by track
};

static void summer_deinit(struct summer *summer)
{
    FOR_EACH (sum, &summer->sums)
        durations_deinit(&sum->durations);
    table_deinit(&summer->sums);
    table_deinit(&summer->shares);
    vector_deinit(&summer->last_share);
    FOR_EACH (spans, &summer->open)
        vector_deinit(spans);
    vector_deinit(&summer->open);
}

static uint32_t add_sum(struct summer *summer, const struct fact *span)
{
    struct share_key key = {span->name, summer->is_by_track ? span->track : 0};
    const struct attribute *source =
        profile_find_attribute(summer->profile, span->attributes, SPAN_SOURCE);
    return table_intern_by(&summer->sums, key,
                           {key, {key.name, key.track, source ? source->string : 0}});
}

static struct share *share_of_span(struct summer *summer, const struct fact *span)
{
    uint32_t *last = &summer->last_share.items[span->name];
    if (*last && summer->shares.items[*last - 1].key.track == span->track)
        return &summer->shares.items[*last - 1];
    size_t known = summer->shares.count;
    *last = table_intern_by(&summer->shares, key, {{span->name, span->track}}) + 1;
    if (*last > known)
        summer->shares.items[*last - 1].sum = add_sum(summer, span);
    return &summer->shares.items[*last - 1];
}

static void add_span(struct summer *summer, const struct fact *span)
{
    int64_t duration = (int64_t)MIN(fact_end(span) - span->time, INT64_MAX);
    uint64_t end = span->time + duration;
    struct share *share = share_of_span(summer, span);
    struct sum *sum = &summer->sums.items[share->sum];
    if (share->attributes != span->attributes) {
        share->attributes = span->attributes;
        share->is_unfinished =
            profile_find_attribute(summer->profile, span->attributes, SPAN_UNFINISHED);
    }
    sum->zone.unfinished += share->is_unfinished;
    if (duration >= sum->durations.longest)
        sum->zone.longest_time = span->time;
    durations_add(&sum->durations, duration);
    add_saturating(&sum->zone.self, duration);
    if (end > share->covered_until) {
        add_saturating(&sum->zone.total, (int64_t)(end - MAX(share->covered_until, span->time)));
        share->covered_until = end;
    }

    struct open_spans *open = &summer->open.items[span->track];
    while (open->count && vector_last(open)->end < MAX(end, span->time + 1))
        open->count--;
    if (open->count)
        add_saturating(&summer->sums.items[vector_last(open)->sum].zone.self, -duration);
    vector_push(open, {share->sum, end});
}

static int largest_first(const void *left, const void *right)
{
    const struct zone *a = left, *b = right;
    return COMPARE(b->total, a->total) ?: COMPARE(a->name, b->name) ?: COMPARE(a->track, b->track);
}

static struct error *sum_spans(struct zones *zones, struct profile *profile,
                               const struct selection *selection, bool is_by_track)
{
    CLEANUP(summer_deinit) struct summer summer = {profile, is_by_track};
    OWNED(selected) *spans = selected_create(profile, selection, SCAN(FACT_SPAN), true);
    const struct fact *span = selected_next(spans);
    if (span) {
        vector_extend(&summer.open, profile->tracks.count);
        vector_extend(&summer.last_share, profile->strings.count);
    }
    for (; span; span = selected_next(spans))
        if (profile->tracks.items[span->track].kind != TRACK_FRAMES)
            add_span(&summer, span);
    FOR_EACH (sum, &summer.sums) {
        sum->zone.count = sum->durations.count;
        sum->zone.median = durations_quantile(&sum->durations, 0.5);
        sum->zone.p99 = durations_quantile(&sum->durations, 0.99);
        sum->zone.longest = sum->durations.longest;
        vector_push(zones, sum->zone);
    }
    vector_sort(zones, largest_first);
    return selected_outcome(spans);
}

struct error *zones_sum(struct zones *zones, struct profile *profile,
                        const struct selection *selection)
{
    return sum_spans(zones, profile, selection, false);
}

struct error *zones_sum_by_track(struct zones *zones, struct profile *profile,
                                 const struct selection *selection)
{
    return sum_spans(zones, profile, selection, true);
}
