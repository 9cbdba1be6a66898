// Reads the size of each kind of noise off the two profiles.
#include "analyse/noise.h"

#include <math.h>

#include "analyse/names.h"

// A small loop runs at a steady speed. A program whose time is spread over many functions depends
// on caches that it shares with the machine's other work; and an edit seldom slows all of it alike.
#define DRIFT_OF_A_LOOP 0.10
#define DRIFT_OF_A_LARGE_PROGRAM 0.30
#define FUNCTIONS_IN_A_LOOP 4
#define FUNCTIONS_IN_A_LARGE_PROGRAM 8
#define SCATTER_PER_DRIFT 0.25

// To measure how far samples are from independent.
#define FEWEST_SAMPLES 10
#define FEWEST_FUNCTIONS 12
#define LARGEST_SQUARE 16

// Folded stacks do not say what their numbers are. So many are not samples, but time or events.
#define MOST_PLAUSIBLE_SAMPLES 1e7
#define LEAST_PLAUSIBLE_PERIOD 1000

struct numbers {
    VECTOR_FIELDS(double);
};

static int64_t common_divisor(int64_t a, int64_t b)
{
    while (b) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

static int smallest_first(const void *left, const void *right)
{
    return COMPARE(*(const double *)left, *(const double *)right);
}

// A fixed period divides every weight. Otherwise, many stacks have been seen just once.
static double guess_period(const struct weight_column *column)
{
    AUTO_FREE struct numbers sizes = {0};
    int64_t divisor = 0;
    FOR_EACH (value, &column->values) {
        if (*value)
            vector_push(&sizes, fabs((double)*value));
        divisor = common_divisor(llabs(*value), divisor);
    }
    if (divisor >= LEAST_PLAUSIBLE_PERIOD || !sizes.count)
        return (double)divisor;
    vector_sort(&sizes, smallest_first);
    return sizes.items[sizes.count / 4];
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

static double default_drift(const struct difference *difference)
{
    double sum = 0, squares = 0;
    FOR_EACH (function, &difference->functions) {
        sum += fabs(function->self.before);
        squares += pow(function->self.before, 2);
    }
    if (!squares || !(has_times(difference->before) || measures_time(difference->before)))
        return DRIFT_OF_A_LOOP;
    // So many equal functions would spread the time as widely.
    double functions = sum * sum / squares;
    double breadth =
        (functions - FUNCTIONS_IN_A_LOOP) / (FUNCTIONS_IN_A_LARGE_PROGRAM - FUNCTIONS_IN_A_LOOP);
    return DRIFT_OF_A_LOOP +
           (DRIFT_OF_A_LARGE_PROGRAM - DRIFT_OF_A_LOOP) * fmax(0, fmin(breadth, 1));
}

// Samples come in bursts, so real functions vary more than independent samples would. Most
// functions did not change, and show by what factor.
static double overdispersion(const struct difference *difference, const struct noise *noise)
{
    AUTO_VECTOR(struct pair) costs = {0};
    AUTO_FREE struct numbers ratios = {0};
    FOR_EACH (function, &difference->functions) {
        struct pair cost = {function->self.before, function->self.after};
        if (cost.before > 0 && cost.after > 0 &&
            pair_size(cost) >= FEWEST_SAMPLES * noise->sample) {
            vector_push(&costs, cost);
            vector_push(&ratios, cost.after / cost.before);
        }
    }
    if (costs.count < FEWEST_FUNCTIONS)
        return 1;
    vector_sort(&ratios, smallest_first);
    double ratio = ratios.items[ratios.count / 2], sum = 0, largest = 0;
    FOR_EACH (cost, &costs) {
        double variance = ratio * (noise->sample * pair_size(*cost) +
                                   pow(noise->scatter * pair_size(*cost) / 2, 2));
        double square = fmin(pow(cost->after - ratio * cost->before, 2) / variance, LARGEST_SQUARE);
        sum += square;
        largest = fmax(largest, square);
    }
    // The largest may be the very change that is sought.
    return fmax(1, (sum - largest) / (double)(costs.count - 1));
}

static double cost_outside_kernel(const struct difference *difference)
{
    double sum = 0;
    FOR_EACH (function, &difference->functions)
        sum += function->is_kernel ? 0 : fabs(function->self.before);
    return sum;
}

struct noise noise_estimate(const struct difference *difference, struct difference_options options)
{
    const struct study *before = difference->before, *after = difference->after;
    struct noise noise = {
        .sample =
            fmax(weight_of_a_sample(before) * fabs(difference->scale), weight_of_a_sample(after)),
        .is_paced = options.normalises || (is_paced(before) && is_paced(after)),
        .threads = fmax((double)study_count_threads(before), (double)study_count_threads(after)),
        .whole = {difference->total.before, difference->total.after},
    };
    if (!noise.sample && !measures_time(after))
        return noise;
    bool is_given = options.drift >= 0;
    noise.drift = is_given ? options.drift : default_drift(difference);
    noise.scatter = SCATTER_PER_DRIFT * (is_given ? options.drift : DRIFT_OF_A_LOOP);
    noise.kernel_slack = noise.scatter * cost_outside_kernel(difference);
    if (noise.sample)
        noise.sample *= overdispersion(difference, &noise);
    return noise;
}
