#include "analyse/roofline.h"

#include "analyse/misses.h"
#include "base/clock.h"

// With fewer samples, a function's time is known to worse than a third.
#define FEWEST_SAMPLES 10
#define LEAST_SHARE 0.005

static const struct {
    const char *name, *property;
} roof_kinds[ROOF_COUNT] = {
    [ROOF_L1] = {"L1", "roof-l1"},
    [ROOF_L2] = {"L2", "roof-l2"},
    [ROOF_LL] = {"LL", "roof-ll"},
    [ROOF_MEMORY] = {"memory", "roof-memory"},
    [ROOF_COMPUTE] = {"compute", "roof-compute"},
    [ROOF_SCALAR] = {"scalar", "roof-scalar"},
};

const char *roof_name(enum roof roof)
{
    return roof_kinds[roof].name;
}

void roofs_store(const struct roofs *roofs, struct profile *profile)
{
    for (enum roof roof = 0; roof < ROOF_COUNT; roof++)
        if (roofs->rates[roof] > 0)
            profile_set_integer(profile, roof_kinds[roof].property, (int64_t)roofs->rates[roof]);
}

bool roofs_are_stored(const struct profile *profile)
{
    return profile_get_integer(profile, roof_kinds[ROOF_COMPUTE].property, 0) > 0;
}

static bool roofs_load(struct roofs *roofs, const struct profile *profile)
{
    for (enum roof roof = 0; roof < ROOF_COUNT; roof++) {
        roofs->rates[roof] =
            (double)MAX(profile_get_integer(profile, roof_kinds[roof].property, 0), 0);
        if (!roofs->rates[roof] && roof != ROOF_L2)
            return false;
    }
    return true;
}

void roofline_deinit(struct roofline *roofline)
{
    vector_deinit(&roofline->points);
}

static function_id outermost_inliner(const struct profile *profile, stack_id stack)
{
    site_id site = profile->frames.items[profile->stacks.items[stack].frame].site;
    while (profile->sites.items[site].caller)
        site = profile->sites.items[site].caller;
    return profile->sites.items[site].function;
}

// By function. The caller frees it.
static double *sum_by_function(const struct study *study, const char *name)
{
    const struct profile *profile = study->profile;
    const struct weight_column *column =
        &study->weights.columns.items[profile_find_metric(profile, name)];
    double *sums = NEW_ARRAY(double, profile->functions.count);
    for (size_t row = 0; row < column->values.count; row++)
        if (column->values.items[row] > 0)
            sums[outermost_inliner(profile, study->weights.rows.items[row].stack)] +=
                (double)column->values.items[row];
    return sums;
}

static void find_limit(struct roofline_point *point, const struct roofs *roofs)
{
    point->limit = ROOF_COMPUTE;
    double longest = (point->flops - point->single_flops / 2) / roofs->rates[ROOF_COMPUTE];
    for (enum roof roof = 0; roof < MEMORY_ROOFS; roof++) {
        if (roofs->rates[roof] && point->bytes[roof] / roofs->rates[roof] > longest) {
            longest = point->bytes[roof] / roofs->rates[roof];
            point->limit = roof;
        }
    }
    point->attained = longest * SECOND / point->time;
}

static int compare_points(const void *a, const void *b)
{
    const struct roofline_point *first = a, *second = b;
    return COMPARE(second->time, first->time) ?: COMPARE(first->function, second->function);
}

bool roofline_find(struct roofline *roofline, const struct study *study)
{
    const struct profile *profile = study->profile;
    // The two runs share no moment, so a range of time would pair one's work with other times.
    if (!roofs_load(&roofline->roofs, profile) || selection_limits_time(study->selection))
        return false;
    AUTO_FREE double *time = sum_by_function(study, "cpu");
    AUTO_FREE double *samples = sum_by_function(study, "samples");
    AUTO_FREE double *flops = sum_by_function(study, "flops");
    AUTO_FREE double *single_flops = sum_by_function(study, "single-flops");
    AUTO_FREE double *accessed = sum_by_function(study, "accessed-bytes");
    AUTO_FREE double *fetched = sum_by_function(study, "fetched-bytes");
    AUTO_FREE double *l2_misses = sum_by_function(study, "l2-misses");
    AUTO_FREE double *ll_misses = sum_by_function(study, "ll-misses");
    double line = (double)profile_get_integer(profile, PROPERTY_LINE_SIZE, 0);
    bool has_l2 = roofline->roofs.rates[ROOF_L2];
    roofline->time = (double)study_total(study, profile_find_metric(profile, "cpu"));
    for (function_id id = 1; id < profile->functions.count; id++) {
        if (samples[id] < FEWEST_SAMPLES || time[id] <= LEAST_SHARE * roofline->time ||
            !(flops[id] || accessed[id]))
            continue;
        struct roofline_point point = {
            id,
            time[id],
            samples[id],
            flops[id],
            single_flops[id],
            .bytes = {[ROOF_L1] = accessed[id],
                      [ROOF_L2] = has_l2 ? fetched[id] : 0,
                      [ROOF_LL] = has_l2 ? l2_misses[id] * line : fetched[id],
                      [ROOF_MEMORY] = ll_misses[id] * line}};
        find_limit(&point, &roofline->roofs);
        vector_push(&roofline->points, point);
    }
    vector_sort(&roofline->points, compare_points);
    return true;
}
