#include "formats/perf_script_events.h"

#include "formats/lines.h"

#define MAX_EVENTS (PROFILE_MAX_METRICS / 4)

void script_events_deinit(struct script_events *events)
{
    string_table_deinit(&events->names);
    vector_deinit(&events->known);
}

// A hybrid CPU splits `cycles:u` into `cpu_core/cycles/u` and `cpu_atom/cycles/u`.
static metric_id hybrid_family(struct profile *profile, struct slice name)
{
    if (!slice_take(&name, "cpu_core/") && !slice_take(&name, "cpu_atom/") &&
        !slice_take(&name, "cpu_lowpower/"))
        return 0;
    const char *slash = slice_find(name, "/");
    if (!slash)
        return 0;
    int modifiers = (int)(name.end - slash - 1);
    AUTO_FREE char *joined = string_format("%.*s%s%.*s", (int)(slash - name.start), name.start,
                                           modifiers ? ":" : "", modifiers, slash + 1);
    return profile_metric(profile, joined);
}

static bool measures_cpu_time(struct script_occurrence occurrence)
{
    return occurrence.period && (slice_starts_with(occurrence.event, "cpu-clock") ||
                                 slice_starts_with(occurrence.event, "task-clock"));
}

// An export names its event after the metric, such as `time`. Periods add up, whatever that is.
static metric_id define_with_usual_unit(struct profile *profile, string_id name)
{
    metric_id metric = profile_metric(profile, profile_text(profile, name));
    profile->metrics.items[metric].kind = METRIC_SUM;
    return metric;
}

static metric_id define_metric(struct profile *profile, struct script_occurrence occurrence)
{
    struct metric metric = {.name = line_string(profile, occurrence.event)};
    if (!metric.name)
        return profile_metric(profile, occurrence.period ? "period" : "samples");
    if (occurrence.has_payload) {
        metric.part_of = profile_metric(profile, "tracepoints");
    } else if (measures_cpu_time(occurrence)) {
        metric.unit = UNIT_NANOSECONDS;
        // A second clock would count the same time again.
        metric.part_of = profile_find_metric(profile, "cpu") ? 0 : profile_metric(profile, "cpu");
    } else {
        metric.part_of = hybrid_family(profile, occurrence.event);
        if (occurrence.period && !metric.part_of)
            return define_with_usual_unit(profile, metric.name);
    }
    return profile_define_metric(profile, metric);
}

static void add_event(struct script_events *events, struct profile *profile,
                      struct script_occurrence occurrence)
{
    events->samples = profile_metric(profile, "samples");
    metric_id metric = define_metric(profile, occurrence);
    metric_id family = profile->metrics.items[metric].part_of ?: metric;
    if (!events->default_family) {
        events->default_family = family;
        metric_id shown = occurrence.period && !occurrence.has_payload ? family : events->samples;
        profile_set_text(profile, PROPERTY_DEFAULT_METRIC,
                         profile_text(profile, profile->metrics.items[shown].name));
        profile_set_text(profile, PROPERTY_EVENT,
                         profile_text(profile, profile->metrics.items[family].name));
    }
    vector_push(&events->known, {metric, family == events->default_family});
}

static bool is_latest(const struct script_events *events, struct slice name)
{
    if (!events->known.count)
        return false;
    struct interned_string latest = events->names.items[events->latest];
    return slice_equals(name, (struct slice){latest.text, latest.text + latest.length});
}

struct error *script_events_weigh(struct script_events *events, struct profile *profile,
                                  struct script_occurrence occurrence, struct weight weights[2],
                                  uint32_t *count)
{
    struct slice name = slice_is_empty(occurrence.event) ? slice_of("") : occurrence.event;
    if (!is_latest(events, name))
        events->latest = string_table_intern(&events->names, name.start, slice_length(name));
    if (events->latest == MAX_EVENTS)
        return error_create("it has more than the limit of %d events", MAX_EVENTS);
    if (events->latest == events->known.count)
        add_event(events, profile, occurrence);

    struct script_event event = events->known.items[events->latest];
    uint64_t period = occurrence.period && !occurrence.has_payload ? occurrence.period : 1;
    if (period > INT64_MAX || __builtin_add_overflow(events->total, period, &events->total))
        return error_create("the periods add up to more than the limit of 2^63");
    weights[0] = (struct weight){event.metric, (int64_t)period};
    weights[1] = (struct weight){events->samples, 1};
    *count = event.is_default && event.metric != events->samples ? 2 : 1;
    return NULL;
}
