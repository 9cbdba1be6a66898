#include "analyse/noise.h"

#include <math.h>

// However unsteady the machine, a cost that grew fivefold is reported: 4 is 2/3 of 1 + 5.
#define MOST_BY_MACHINE (2.0 / 3)
// With few runs, the t of a smaller chance is huge. A change must pass the model's test as well,
// which has the full chance.
#define LEAST_CHANCE_FOR_SPREAD 0.002
// With fewer, a second run would hide changes that the first alone shows.
#define FEWEST_DEGREES 3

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

// Student's t, by Wallace's approximation.
double noise_spread_deviations(const struct noise *noise, double chance)
{
    double n = fmax(noise->degrees, FEWEST_DEGREES),
           z = deviations_for(chance) * (8 * n + 3) / (8 * n + 1);
    return noise->degrees ? sqrt(n * expm1(z * z / n)) : 0;
}

static double sampling_variance(const struct noise *noise, struct change part)
{
    double variance = noise->sample * change_size(part);
    double others = fmax(0, 1 - change_size(part) / noise->whole_size);
    // A thread's last period is cut short, whatever the pace.
    double paced = variance * others + (2 + noise->threads) * pow(noise->sample, 2);
    return noise->is_paced ? fmin(variance, paced) : variance;
}

static double lesser_cost(struct change part)
{
    return fmin(fabs(part.before), fabs(part.after));
}

double noise_by_drift(const struct noise *noise, struct change part)
{
    double common = part.after > part.before ? noise->common : -noise->common;
    return fmax(0, fmin(common, noise->drift)) * lesser_cost(part);
}

// `variance` is what the machine adds to that of sampling.
static double modelled(const struct noise *noise, struct change part, double variance,
                       double chance)
{
    double z = deviations_for(chance), most = MOST_BY_MACHINE * change_size(part) / z;
    double by_machine = fmin(variance + pow(part.wobble, 2), most * most);
    double by_layout = part.before && part.after ? pow(noise->layout, 2) : 0;
    return z * sqrt(sampling_variance(noise, part) + by_machine + by_layout);
}

static double measured(const struct noise *noise, struct change part, double chance)
{
    return noise_spread_deviations(noise, fmax(chance, LEAST_CHANCE_FOR_SPREAD)) * part.spread;
}

double noise_margin(const struct noise *noise, struct change part, double chance)
{
    if (!change_size(part))
        return 0;
    double mean = change_size(part) / 2, scatter = pow(noise->scatter * mean, 2);
    double others = fmax(0, 1 - change_size(part) / noise->whole_size);
    double with_any_drift =
        noise->drift * lesser_cost(part) + modelled(noise, part, scatter * others, chance);
    double with_seen_drift =
        noise_by_drift(noise, part) +
        modelled(noise, part, scatter + pow(noise->common_error * mean, 2), chance);
    return fmax(fmin(with_any_drift, with_seen_drift),
                noise_by_drift(noise, part) + measured(noise, part, chance));
}

double noise_margin_of_whole(const struct noise *noise, struct change whole, double chance)
{
    if (!change_size(whole))
        return 0;
    return fmax(noise->drift * lesser_cost(whole) + modelled(noise, whole, 0, chance),
                measured(noise, whole, chance));
}
