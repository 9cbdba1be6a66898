#include "analyse/noise.h"

#include <math.h>

#include "analyse/names.h"

// The standard deviation of one function's speed against the others', as a part of the drift.
#define SCATTER 0.25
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

static int smallest_first(const void *left, const void *right)
{
    return COMPARE(*(const int64_t *)left, *(const int64_t *)right);
}

// A fixed period divides every weight. Otherwise, many stacks have been seen just once.
static double guess_period(const struct weight_column *column)
{
    AUTO_VECTOR(int64_t) sizes = {0};
    int64_t divisor = 0;
    FOR_EACH (value, &column->values) {
        if (*value)
            vector_push(&sizes, llabs(*value));
        divisor = common_divisor(llabs(*value), divisor);
    }
    if (divisor >= LEAST_PLAUSIBLE_PERIOD || !sizes.count)
        return (double)divisor;
    vector_sort(&sizes, smallest_first);
    return (double)sizes.items[sizes.count / 4];
}

static double weight_of_a_sample(const struct study *study, bool has_times)
{
    const struct profile *profile = study->profile;
    metric_id samples = study_find_metric(study, "samples");
    double count = fabs(metric_real(profile, samples, study_total(study, samples)));
    if (!samples || !count)
        return 0;
    if (study->metric == samples)
        return has_times || count < MOST_PLAUSIBLE_SAMPLES
                   ? 1
                   : metric_real(profile, samples, 1) *
                         guess_period(&study->weights.columns.items[samples]);
    // Waits are timed, not sampled: of wall time, only the part on a CPU is.
    metric_id cpu = study_find_metric(study, "cpu");
    bool is_time = profile->metrics.items[study->metric].unit == UNIT_NANOSECONDS;
    metric_id sampled = is_time && cpu ? cpu : study->metric;
    return fabs(metric_real(profile, sampled, study_total(study, sampled))) / count;
}

struct noise noise_of(const struct study *study, double drift)
{
    bool has_times = profile_time_range(study->profile).end;
    double sample = weight_of_a_sample(study, has_times);
    bool is_time = study->profile->metrics.items[study->metric].unit == UNIT_NANOSECONDS;
    bool sees_all = !study->selection->stacks.count && !selection_limits_time(study->selection) &&
                    !study->weights.columns.items[study->metric].idle;
    return (struct noise){
        .sample = sample,
        .drift = sample || is_time ? drift : 0,
        .is_paced = has_times && sees_all,
        .threads = (double)study_count_threads(study),
    };
}

// How many standard deviations a normal variable exceeds, either way, with that chance.
static double deviations_for(double chance)
{
    // Newton's method, from above, on the logarithm of the tail.
    double z = sqrt(-2 * log(chance));
    for (int step = 0; step < 3; step++) {
        double tail = erfc(z / M_SQRT2), density = M_2_SQRTPI / M_SQRT2 * exp(-z * z / 2);
        z += log(tail / chance) * tail / density;
    }
    return z;
}

static double size_of(struct pair pair)
{
    return fabs(pair.before) + fabs(pair.after);
}

static double sampling_variance(const struct noise *noise, struct pair part)
{
    return noise->sample * size_of(part);
}

static double scatter_variance(const struct noise *noise, struct pair part)
{
    return pow(SCATTER * noise->drift * size_of(part) / 2, 2);
}

static double variance_alone(const struct noise *noise, struct pair part)
{
    double others = fmax(0, 1 - size_of(part) / size_of(noise->whole));
    double sampling = sampling_variance(noise, part);
    // A thread's last period is cut short, whatever the pace.
    if (noise->is_paced)
        sampling = fmin(sampling, sampling * others + (2 + noise->threads) * pow(noise->sample, 2));
    return sampling + scatter_variance(noise, part) * others;
}

static bool is_a_yardstick(struct pair rest)
{
    return rest.before > 0 && rest.after > 0;
}

double noise_margin(const struct noise *noise, struct pair part, struct pair rest, double chance)
{
    if (!size_of(part) || (!noise->sample && !noise->drift))
        return 0;
    double z = deviations_for(chance);
    double with_no_drift = z * sqrt(variance_alone(noise, part));
    double with_any_drift =
        with_no_drift + noise->drift * fmin(fabs(part.before), fabs(part.after));
    if (!is_a_yardstick(rest))
        return with_any_drift;
    double seen_drift = (rest.after / rest.before - 1) * part.before;
    double variance = sampling_variance(noise, part) * (1 + size_of(part) / size_of(rest)) +
                      scatter_variance(noise, part);
    double with_seen_drift =
        (part.after > part.before ? seen_drift : -seen_drift) + z * sqrt(variance);
    return fmax(with_no_drift, fmin(with_any_drift, with_seen_drift));
}

double noise_net_change(const struct noise *noise, struct pair part, struct pair rest)
{
    double ratio = is_a_yardstick(rest) ? rest.after / rest.before : 1;
    ratio = fmax(1 / (1 + noise->drift), fmin(ratio, 1 + noise->drift));
    double change = part.after - part.before, drift = (ratio - 1) * part.before;
    return fmax(0, fabs(change) - fmax(0, change > 0 ? drift : -drift));
}
