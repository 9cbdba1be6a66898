#include "analyse/noise.h"

#include <math.h>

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

static double sampling_variance(const struct noise *noise, struct pair part)
{
    return noise->sample * pair_size(part);
}

static double scatter_variance(const struct noise *noise, struct pair part)
{
    return pow(noise->scatter * pair_size(part) / 2, 2);
}

static double variance_alone(const struct noise *noise, struct pair part)
{
    double others = fmax(0, 1 - pair_size(part) / pair_size(noise->whole));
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
    if (!pair_size(part) || (!noise->sample && !noise->drift))
        return 0;
    double z = deviations_for(chance);
    double with_no_drift = z * sqrt(variance_alone(noise, part));
    double with_any_drift =
        with_no_drift + noise->drift * fmin(fabs(part.before), fabs(part.after));
    if (!is_a_yardstick(rest))
        return with_any_drift;
    double seen_drift = (rest.after / rest.before - 1) * part.before;
    double variance = sampling_variance(noise, part) * (1 + pair_size(part) / pair_size(rest)) +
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
