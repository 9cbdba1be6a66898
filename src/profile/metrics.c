#include "profile/profile.h"

// Those that are not plain counts.
static const struct standard_metric {
    const char *name;
    enum metric_unit unit;
    enum metric_kind kind;
} standard_metrics[] = {
    {"cpu", UNIT_NANOSECONDS, METRIC_SUM},       {"blocked", UNIT_NANOSECONDS, METRIC_SUM},
    {"time", UNIT_NANOSECONDS, METRIC_SUM},      {"gpu", UNIT_NANOSECONDS, METRIC_SUM},
    {"alloc-bytes", UNIT_BYTES, METRIC_SUM},     {"peak-bytes", UNIT_BYTES, METRIC_SNAPSHOT},
    {"live-bytes", UNIT_BYTES, METRIC_SNAPSHOT}, {"leaked-bytes", UNIT_BYTES, METRIC_SUM},
    {"growth-bytes", UNIT_BYTES, METRIC_SUM},    {"live-count", UNIT_COUNT, METRIC_SNAPSHOT},
    {"traced", UNIT_NANOSECONDS, METRIC_SUM},    {"accessed-bytes", UNIT_BYTES, METRIC_SUM},
    {"fetched-bytes", UNIT_BYTES, METRIC_SUM},   {"unused-bytes", UNIT_BYTES, METRIC_SUM},
};

metric_id profile_define_metric(struct profile *profile, struct metric metric)
{
    return table_intern_by(&profile->metrics, name, metric);
}

metric_id profile_metric(struct profile *profile, const char *name)
{
    struct metric metric = {.name = profile_string(profile, name)};
    for (size_t i = 0; i < ARRAY_LENGTH(standard_metrics); i++) {
        if (strcmp(name, standard_metrics[i].name) == 0) {
            metric.unit = standard_metrics[i].unit;
            metric.kind = standard_metrics[i].kind;
        }
    }
    return profile_define_metric(profile, metric);
}

metric_id profile_find_metric(const struct profile *profile, const char *name)
{
    for (metric_id metric = 1; metric < profile->metrics.count; metric++)
        if (strcmp(profile_text(profile, profile->metrics.items[metric].name), name) == 0)
            return metric;
    return 0;
}

metric_id profile_default_metric(const struct profile *profile)
{
    metric_id named =
        profile_find_metric(profile, profile_get_text(profile, PROPERTY_DEFAULT_METRIC));
    return named ? named : profile->metrics.count > 1;
}
