// Reads the size of each kind of noise off the two profiles.
#include "analyse/noise.h"

#include <math.h>

#include "analyse/findings/trends.h"
#include "analyse/heap.h"
#include "analyse/names.h"
#include "analyse/quantile.h"

// An edit seldom slows many functions alike, so where they keep step the machine gets the benefit
// of the doubt. A program that is one loop has no such witnesses.
#define DRIFT_OF_ONE_FUNCTION 0.10
#define DRIFT_OF_SEVERAL 0.30
#define SEVERAL_FUNCTIONS 3
// Even a steady machine drifts this far, and scatters this much.
#define LEAST_DRIFT 0.03
#define LEAST_SCATTER 0.015
// What slows the typical function a little slows those that wait for memory a lot.
#define SCATTER_PER_DRIFT 1.0
#define DRIFT_PER_SCATTER 2.0
// The few functions that can be measured understate the scatter of the worst.
#define WORST_SCATTER_PER_USUAL 2.0
// A large program with phases may hide a function that waits for memory, and no run shows which.
#define SCATTER_OF_A_LARGE_PROGRAM 0.25
#define FUNCTIONS_IN_A_SMALL_PROGRAM 20
#define FUNCTIONS_IN_A_LARGE_PROGRAM 60
// Shares of the cost outside the kernel; see `struct noise`.
#define LAYOUT_PER_TOTAL 0.003
#define KERNEL_SLACK 0.05
// So many of the target's threads wait for a CPU, on average, only if the machine is busy. Its
// other work then takes the caches too.
#define WAITING_THREADS_IF_BUSY 0.15
#define LAYOUT_PER_TOTAL_IF_BUSY 0.008
// That the machine drifts further than repeated runs show.
#define CHANCE_FOR_DRIFT 0.01

// A function with fewer samples in the two runs shows nothing. One with more than a hot one's
// shows scatter, and one between shows how far samples are from independent.
#define FEWEST_SAMPLES 10
#define HOT_SAMPLES 300
#define FEWEST_COLD_FUNCTIONS 8
// Functions that are measured better than this have equal votes, so that a hot one can be outvoted.
#define EQUAL_VOTES_BELOW 0.03
// The share of functions that is taken not to have changed, and how many standard deviations that
// share of a normal variable lies within.
#define UNCHANGED_SHARE 0.6
#define DEVIATIONS_OF_UNCHANGED 0.84

// Folded stacks do not say what their numbers are. So many are not samples, but time or events.
#define MOST_PLAUSIBLE_SAMPLES 1e7
#define LEAST_PLAUSIBLE_PERIOD 1000

static int64_t common_divisor(int64_t a, int64_t b)
{
    while (b) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

// A fixed period divides every weight. Otherwise, many stacks have been seen just once.
static double guess_period(const struct weight_column *column)
{
    AUTO_FREE struct votes sizes = {0};
    int64_t divisor = 0;
    FOR_EACH (value, &column->values) {
        if (*value)
            vector_push(&sizes, {fabs((double)*value), 1});
        divisor = common_divisor(llabs(*value), divisor);
    }
    return divisor >= LEAST_PLAUSIBLE_PERIOD ? (double)divisor : votes_quantile(&sizes, 0.25);
}

static bool has_times(const struct study *study)
{
    return profile_time_range(study->profile).end;
}

static bool measures_time(const struct study *study)
{
    return study->profile->metrics.items[study->metric].unit == UNIT_NANOSECONDS;
}

static double weight_of_a_sample(const struct study *study)
{
    const struct profile *profile = study->profile;
    metric_id samples = study_find_metric(study, "samples");
    double count = fabs(metric_real(profile, samples, study_total(study, samples)));
    if (!samples || !count)
        return 0;
    if (study->metric == samples)
        return has_times(study) || count < MOST_PLAUSIBLE_SAMPLES
                   ? 1
                   : metric_real(profile, samples, 1) *
                         guess_period(&study->weights.columns.items[samples]);
    // Waits are timed, not sampled: of wall time, only the part on a CPU is.
    metric_id cpu = study_find_metric(study, "cpu");
    metric_id sampled = measures_time(study) && cpu ? cpu : study->metric;
    return fabs(metric_real(profile, sampled, study_total(study, sampled))) / count;
}

static bool is_paced(const struct study *study)
{
    return has_times(study) && !study->selection->stacks.count &&
           !selection_limits_time(study->selection) &&
           !study->weights.columns.items[study->metric].idle;
}

// So many equal functions would spread the cost as widely.
static double breadth(const struct difference *difference)
{
    double sum = 0, squares = 0;
    FOR_EACH (function, &difference->functions) {
        sum += fabs(function->self.before);
        squares += pow(function->self.before, 2);
    }
    return squares ? sum * sum / squares : 0;
}

// From 0 at `low` or below to 1 at `high` or above.
static double ramp(double value, double low, double high)
{
    return fmax(0, fmin((value - low) / (high - low), 1));
}

static bool was_busy(const struct study *study)
{
    CLEANUP(trends_deinit) struct trends trends = {0};
    struct error *damage = trends_sum(&trends, study->profile);
    bool is_busy =
        !damage && trend_of(&trends, SERIES_TARGET_RUN_QUEUE)->mean > WAITING_THREADS_IF_BUSY;
    error_destroy(damage);
    return is_busy;
}

static double assumed_scatter(const struct difference *difference)
{
    double functions = 0;
    FOR_EACH (function, &difference->functions)
        functions += !function->is_kernel && function->self.before && function->self.after;
    double size = ramp(functions, FUNCTIONS_IN_A_SMALL_PROGRAM, FUNCTIONS_IN_A_LARGE_PROGRAM);
    return LEAST_SCATTER + (difference->has_phases ? size * SCATTER_OF_A_LARGE_PROGRAM : 0);
}

static double assumed_drift(const struct difference *difference, struct difference_options options)
{
    double witnesses = ramp(breadth(difference), 1, SEVERAL_FUNCTIONS);
    double drift = DRIFT_OF_ONE_FUNCTION + (DRIFT_OF_SEVERAL - DRIFT_OF_ONE_FUNCTION) * witnesses;
    return options.has_tolerance ? fmax(LEAST_DRIFT, fmin(options.tolerance, drift)) : drift;
}

// A function that both runs saw enough of.
struct witness {
    double growth;           // the logarithm of its ratio
    double sampling, wobble; // variances of that
    bool is_hot;
};

struct witnesses {
    VECTOR_FIELDS(struct witness);
};

static void find_witnesses(struct witnesses *witnesses, const struct difference *difference,
                           double sample)
{
    FOR_EACH (function, &difference->functions) {
        struct change cost = function->self;
        double size = change_size(cost);
        if (cost.before > 0 && cost.after > 0 && size >= FEWEST_SAMPLES * sample)
            vector_push(witnesses,
                        {log(cost.after / cost.before), sample / cost.before + sample / cost.after,
                         pow(2 * cost.wobble / size, 2), size >= HOT_SAMPLES * sample});
    }
}

// The median growth, by precision. Where the middle is in doubt, the reading nearest to no growth.
static double common_growth(const struct witnesses *witnesses, double *error)
{
    AUTO_FREE struct votes votes = {0};
    double precision = 0;
    FOR_EACH (witness, witnesses) {
        double variance = witness->sampling + witness->wobble + pow(EQUAL_VOTES_BELOW, 2);
        vector_push(&votes, {witness->growth, 1 / variance});
        precision += 1 / (witness->sampling + witness->wobble + pow(LEAST_SCATTER, 2));
    }
    *error = precision ? sqrt(1 / precision) : 1;
    return fmax(votes_quantile(&votes, 1 - UNCHANGED_SHARE),
                fmin(0, votes_quantile(&votes, UNCHANGED_SHARE)));
}

// Samples come in bursts, so functions vary more than independent samples would, by this factor.
static double overdispersion(const struct witnesses *witnesses, double common)
{
    AUTO_FREE struct votes deviations = {0};
    FOR_EACH (witness, witnesses)
        if (!witness->is_hot)
            vector_push(&deviations, {fabs(witness->growth - common) / sqrt(witness->sampling), 1});
    double usual = votes_quantile(&deviations, UNCHANGED_SHARE) / DEVIATIONS_OF_UNCHANGED;
    return deviations.count < FEWEST_COLD_FUNCTIONS ? 1 : fmax(1, usual * usual);
}

// Sampling counts twice, so that chance alone seldom passes for scatter.
static double usual_scatter(const struct witnesses *witnesses, double common)
{
    AUTO_FREE struct votes excesses = {0};
    FOR_EACH (witness, witnesses) {
        double excess = pow(witness->growth - common, 2) - 2 * witness->sampling - witness->wobble;
        if (witness->is_hot)
            vector_push(&excesses, {sqrt(fmax(0, excess)), 1});
    }
    return excesses.count < SEVERAL_FUNCTIONS
               ? 0
               : votes_quantile(&excesses, UNCHANGED_SHARE) / DEVIATIONS_OF_UNCHANGED;
}

static double cost_outside_kernel(const struct difference *difference)
{
    double sum = 0;
    FOR_EACH (function, &difference->functions)
        sum += function->is_kernel ? 0 : fabs(function->self.before);
    return sum;
}

// With repeated runs, their spread takes the place of most assumptions.
static void trust_runs(struct noise *noise, const struct difference *difference)
{
    double deviations = noise_spread_deviations(noise, CHANCE_FOR_DRIFT);
    noise->drift = LEAST_DRIFT + deviations * difference->speed_spread;
    noise->scatter = LEAST_SCATTER;
}

static void assume(struct noise *noise, const struct difference *difference,
                   struct difference_options options, double scatter)
{
    noise->is_busy = was_busy(difference->before) || was_busy(difference->after);
    noise->drift = assumed_drift(difference, options) + DRIFT_PER_SCATTER * scatter;
    double common = fabs(noise->common);
    double sure_drift =
        common > noise->drift ? 0 : fmax(0, common - noise->common_error - LEAST_DRIFT);
    noise->scatter = hypot(assumed_scatter(difference) + WORST_SCATTER_PER_USUAL * scatter,
                           SCATTER_PER_DRIFT * sure_drift);
    double layout = noise->is_busy ? LAYOUT_PER_TOTAL_IF_BUSY : LAYOUT_PER_TOTAL;
    noise->layout = has_times(difference->before) ? layout * cost_outside_kernel(difference) : 0;
}

struct noise noise_estimate(const struct difference *difference, struct difference_options options)
{
    const struct study *before = difference->before, *after = difference->after;
    // Allocations are picked independently, and do not depend on the machine's speed.
    double picking =
        fmax(heap_unit_variance(before) * fabs(difference->scale), heap_unit_variance(after));
    if (picking)
        return (struct noise){.sample = picking, .whole_size = change_size(difference->total)};
    struct noise noise = {
        .sample =
            fmax(weight_of_a_sample(before) * fabs(difference->scale), weight_of_a_sample(after)),
        .degrees = (double)(difference->runs_before + difference->runs_after - 2),
        .is_paced = options.normalises || (is_paced(before) && is_paced(after)),
        .threads = fmax((double)study_count_threads(before), (double)study_count_threads(after)),
        .whole_size = change_size(difference->total),
    };
    if (!noise.sample && !measures_time(after))
        return noise;
    AUTO_FREE struct witnesses witnesses = {0};
    find_witnesses(&witnesses, difference, noise.sample);
    double common = common_growth(&witnesses, &noise.common_error);
    noise.common = copysign(expm1(fabs(common)), common);
    if (noise.degrees)
        trust_runs(&noise, difference);
    else
        assume(&noise, difference, options, usual_scatter(&witnesses, common));
    if (options.has_drift)
        noise.drift = options.drift;
    noise.kernel_slack = KERNEL_SLACK * cost_outside_kernel(difference);
    if (noise.sample)
        noise.sample *= overdispersion(&witnesses, common);
    return noise;
}
