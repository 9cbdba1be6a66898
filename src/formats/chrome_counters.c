#include <math.h>

#include "formats/chrome_trace.h"

#define MAX_DECIMALS 6
#define MAX_NAME_PART 200 // longer ones are cut
// Row 0, `time` and `samples` are among the metrics too.
#define MAX_COUNTERS (PROFILE_MAX_METRICS - 3)

void chrome_counters_deinit(struct chrome_counters *counters)
{
    vector_deinit(&counters->points);
    buffer_deinit(&counters->name);
}

static void add_part(struct buffer *name, const char *before, struct slice part, const char *after)
{
    buffer_add_string(name, before);
    buffer_add(name, part.start, strnlen(part.start, MIN(slice_length(part), MAX_NAME_PART)));
    buffer_add_string(name, after);
}

// `NAME[ID].SERIES`, less the parts that tell nothing.
static metric_id metric_of(struct buffer *name, struct profile *profile, struct slice event,
                           struct slice id, struct slice series, bool is_only_series)
{
    name->count = 0;
    add_part(name, "", event, "");
    if (!slice_is_empty(id))
        add_part(name, "[", id, "]");
    const char *stem = buffer_string(name);
    bool is_reserved = !*stem || strcmp(stem, "time") == 0 || strcmp(stem, "samples") == 0;
    if (is_reserved || !is_only_series ||
        !(slice_is(series, "value") || slice_equals(series, event)))
        add_part(name, ".", series, "");
    return profile_define_metric(
        profile,
        (struct metric){profile_string(profile, buffer_string(name)), .kind = METRIC_SNAPSHOT});
}

struct error *chrome_counters_add(struct chrome_counters *counters, struct profile *profile,
                                  const struct chrome_event *event, struct slice id,
                                  const struct json_value *arguments)
{
    struct slice name = slice_of(profile_text(profile, event->name));
    JSON_FOR_EACH (series, arguments) {
        double value = json_double(series);
        if (!(fabs(value) < 0x1p62))
            continue;
        metric_id metric =
            metric_of(&counters->name, profile, name, id, series->key, arguments->size == 2);
        if (metric > MAX_COUNTERS)
            return error_create("it has more than the limit of %d counters", MAX_COUNTERS);
        vector_push(&counters->points, {event->time, event->track, metric, value});
    }
    return NULL;
}

// Each counter gets the decimals that its values need, as far as its largest allows.
void chrome_counters_finish(const struct chrome_counters *counters, struct profile *profile,
                            struct chrome_range range)
{
    struct metric *metrics = profile->metrics.items;
    FOR_EACH (point, &counters->points) {
        uint32_t *decimals = &metrics[point->metric].decimals;
        while (*decimals < MAX_DECIMALS &&
               fabs(remainder(point->value * exp10(*decimals), 1)) > 1e-7)
            ++*decimals;
    }
    FOR_EACH (point, &counters->points)
        while (fabs(point->value) * exp10(metrics[point->metric].decimals) > 0x1p62)
            metrics[point->metric].decimals--;
    FOR_EACH (point, &counters->points) {
        struct weight weight = {point->metric,
                                llround(point->value * exp10(metrics[point->metric].decimals))};
        profile_add(profile, &(struct fact){FACT_COUNTER, point->track, point->time - range.origin,
                                            .weights = &weight, .weight_count = 1});
    }
}
