#include "analyse/wobble.h"

#include <math.h>

#include "analyse/names.h"
#include "analyse/quantile.h"

#define SLICES 16
#define FEWEST_SAMPLES (8 * SLICES)
// Chance gives the variance of that many slices up to this multiple of its expected value.
#define VARIANCE_BY_CHANCE 2.0
// A run has no phases if so many functions, with this share of its samples, keep step.
#define FUNCTIONS_IN_STEP 3
#define SHARE_IN_STEP 0.25
#define WOBBLE_IN_STEP 0.1
// A long call that falls into one slice is missing from the next. That is not the machine's doing,
// and gives neighbouring slices a correlation below this.
#define ALTERNATING (-0.35)
// What disturbs a function lasts, so whole runs differ more than the slices of one do.
#define RUNS_PER_SLICES 2.0
#define MOST_WOBBLE 0.9

struct hot_function {
    function_id function;
    double samples, slices[SLICES];
};

struct hot_functions {
    VECTOR_FIELDS(struct hot_function);
};

// Returns by function its place among the hot ones, plus one.
static uint32_t *find_hot(struct hot_functions *hot, const struct study *study, metric_id samples)
{
    const struct profile *profile = study->profile;
    AUTO_FREE int64_t *counts = NEW_ARRAY(int64_t, profile->functions.count);
    for (size_t row = 0; row < study->weights.rows.count; row++)
        counts[stack_function(profile, study->weights.rows.items[row].stack)] +=
            weights_get(&study->weights, samples, row);
    uint32_t *places = NEW_ARRAY(uint32_t, profile->functions.count);
    for (function_id function = 1; function < profile->functions.count; function++) {
        if (counts[function] >= FEWEST_SAMPLES) {
            vector_push(hot, {function, (double)counts[function]});
            places[function] = hot->count;
        }
    }
    return places;
}

// Slices have equal numbers of the hot functions' samples.
static void slice(struct hot_functions *hot, const struct study *study, metric_id samples)
{
    AUTO_FREE uint32_t *places = find_hot(hot, study, samples);
    double all = 0, seen = 0;
    FOR_EACH (function, hot)
        all += function->samples;
    OWNED(selected) *facts =
        selected_create(study->profile, study->selection, SCAN(FACT_SAMPLE), true);
    for (const struct fact *fact; seen < all && (fact = selected_next(facts));) {
        uint32_t place = places[stack_function(study->profile, fact->stack)];
        for (uint32_t i = 0; place && i < fact->weight_count && seen < all; i++) {
            struct weight weight = fact->weights[i];
            if (weight.metric != samples || weight.value < 0)
                continue;
            hot->items[place - 1].slices[(size_t)(SLICES * (seen / all))] += (double)weight.value;
            seen += (double)weight.value;
        }
    }
}

static bool is_in_every_slice(const struct hot_function *function)
{
    for (size_t i = 0; i < SLICES; i++)
        if (!function->slices[i])
            return false;
    return true;
}

// The logarithm of the part of a function's work that a slice has.
static double progress(const struct hot_function *function, size_t slice)
{
    return log(function->slices[slice] / function->samples);
}

// Each function has one vote, or a hot one that wavers would set the pace for the rest.
static double usual_progress(const struct hot_functions *hot, size_t slice)
{
    AUTO_FREE struct votes votes = {0};
    FOR_EACH (function, hot)
        if (is_in_every_slice(function))
            vector_push(&votes, {progress(function, slice), 1});
    return (votes_quantile(&votes, 0.49) + votes_quantile(&votes, 0.51)) / 2;
}

struct wavering {
    double variance; // beyond that of sampling
    double lasting;  // the covariance of neighbouring slices
};

static struct wavering wavering_of(const struct hot_function *function, const double usual[SLICES])
{
    double mean = 0, last = 0;
    for (size_t i = 0; i < SLICES; i++)
        mean += (progress(function, i) - usual[i]) / SLICES;
    struct wavering sum = {0};
    for (size_t i = 0; i < SLICES; i++) {
        double lead = progress(function, i) - usual[i] - mean;
        sum.variance += lead * lead - VARIANCE_BY_CHANCE / function->slices[i];
        sum.lasting += lead * last;
        last = lead;
    }
    return (struct wavering){sum.variance / (SLICES - 1), sum.lasting / (SLICES - 1)};
}

// By function, as a share of its own cost; NULL if the run has phases.
static double *find_wobbles(const struct study *study, metric_id samples)
{
    AUTO_FREE struct hot_functions hot = {0};
    slice(&hot, study, samples);
    double usual[SLICES], samples_in_step = 0;
    for (size_t i = 0; i < SLICES; i++)
        usual[i] = usual_progress(&hot, i);
    AUTO_FREE double *wobbles = NEW_ARRAY(double, study->profile->functions.count);
    size_t functions_in_step = 0;
    FOR_EACH (function, &hot) {
        if (!is_in_every_slice(function))
            continue;
        struct wavering wavering = wavering_of(function, usual);
        bool alternates = wavering.lasting < ALTERNATING * wavering.variance;
        double variance = alternates ? 0 : fmax(0, wavering.variance);
        wobbles[function->function] = fmin(RUNS_PER_SLICES * sqrt(variance), MOST_WOBBLE);
        if (wavering.variance < WOBBLE_IN_STEP * WOBBLE_IN_STEP) {
            functions_in_step++;
            samples_in_step += function->samples;
        }
    }
    bool is_steady = functions_in_step >= FUNCTIONS_IN_STEP &&
                     samples_in_step >= SHARE_IN_STEP * (double)study_total(study, samples);
    return is_steady ? TAKE(wobbles) : NULL;
}

bool wobble_measure(struct wobble *wobble, const struct study *study)
{
    metric_id samples = study_find_metric(study, "samples");
    AUTO_FREE double *wobbles =
        samples && profile_time_range(study->profile).end ? find_wobbles(study, samples) : NULL;
    if (!wobbles)
        return false;
    wobble->study = *study;
    struct weights *weights = &wobble->study.weights;
    weights->columns.items = NEW_ARRAY(struct weight_column, weights->columns.count);
    for (size_t row = 0; row < weights->rows.count; row++) {
        double share = wobbles[stack_function(study->profile, weights->rows.items[row].stack)];
        double weight = fabs((double)weights_get(&study->weights, study->metric, row));
        vector_push(&weights->columns.items[study->metric].values, (int64_t)(share * weight));
    }
    return true;
}

void wobble_deinit(struct wobble *wobble)
{
    FOR_EACH (column, &wobble->study.weights.columns)
        vector_deinit(&column->values);
    vector_deinit(&wobble->study.weights.columns);
}
