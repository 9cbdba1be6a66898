#include "analyse/findings/trends.h"

#include "analyse/names.h"
#include "base/clock.h"

// More disks and GPUs than this are left out.
#define MAX_SOURCES 4096

void trends_deinit(struct trends *trends)
{
    table_deinit(&trends->sources);
}

static double seconds_between(uint64_t from, uint64_t until)
{
    return until > from ? (double)(until - from) / SECOND : 0;
}

static void advance(struct trend *trend, uint64_t time)
{
    trend->sum += trend->last * seconds_between(trend->last_time, time);
    trend->last_time = MAX(trend->last_time, time);
}

static void advance_disk(struct source *source, uint64_t time)
{
    source->disk_waiting += source->of[SERIES_DISK_WAIT].last *
                            source->of[SERIES_DISK_REQUESTS].last *
                            seconds_between(source->disk_time, time);
    source->disk_time = MAX(source->disk_time, time);
}

static void add_point(struct trend *trend, struct time_range range, uint64_t time, double value)
{
    if (!trend->exists)
        *trend = (struct trend){.exists = true, .first_time = time};
    advance(trend, time);
    trend->last = value;
    trend->peak = MAX(trend->peak, value);
    double place = seconds_between(range.start, time) / seconds_between(range.start, range.end);
    for (size_t mark = 0; mark < TREND_MARKS; mark++)
        if (place * (TREND_MARKS - 1) <= (double)mark || time == trend->first_time)
            trend->marks[mark] = value;
}

static void add_points(struct trends *trends, const struct profile *profile,
                       const enum series *series_by_metric, const struct fact *fact)
{
    for (const struct weight *weight = fact->weights; weight < fact->weights + fact->weight_count;
         weight++) {
        enum series series = series_by_metric[weight->metric];
        if (series == SERIES_COUNT || trends->sources.count == MAX_SOURCES)
            continue;
        size_t index = table_intern_by(&trends->sources, track, {fact->track});
        struct source *source = &trends->sources.items[index];
        advance_disk(source, fact->time);
        add_point(&source->of[series], trends->range, fact->time,
                  metric_real(profile, weight->metric, weight->value));
    }
}

static void finish(struct source *source, uint64_t end)
{
    advance_disk(source, end);
    for (struct trend *trend = source->of; trend < source->of + SERIES_COUNT; trend++) {
        advance(trend, end);
        double seconds = seconds_between(trend->first_time, end);
        trend->mean = seconds > 0 ? trend->sum / seconds : trend->last;
    }
}

struct error *trends_sum(struct trends *trends, struct profile *profile)
{
    vector_extend(&trends->sources, 1);
    trends->range = profile_time_range(profile);
    trends->paused = (double)profile_get_integer(profile, PROPERTY_PAUSED, 0);
    if (profile_get_integer(profile, PROPERTY_MERGED, 0))
        return NULL;
    AUTO_FREE enum series *series_by_metric = NEW_ARRAY(enum series, profile->metrics.count);
    for (metric_id metric = 0; metric < profile->metrics.count; metric++)
        series_by_metric[metric] = series_of_metric(profile, metric);
    // Each series is stored in the order of its times.
    OWNED(scan) *scan = scan_create(profile, (struct scan_options){SCAN(FACT_COUNTER)});
    for (const struct fact *fact; (fact = scan_next(scan));)
        add_points(trends, profile, series_by_metric, fact);
    FOR_EACH (source, &trends->sources)
        finish(source, trends->range.end);
    return scan_outcome(scan);
}
