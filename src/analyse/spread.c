#include "analyse/spread.h"

#include <math.h>

#include "analyse/quantile.h"

struct run_costs run_costs_for(const struct difference *difference, size_t runs)
{
    size_t cells = difference->functions.count * runs;
    return (struct run_costs){runs, NEW_ARRAY(double, cells), NEW_ARRAY(double, cells)};
}

void run_costs_deinit(struct run_costs *costs)
{
    free(costs->self);
    free(costs->total);
}

static double sum_of(const double *values, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    return sum;
}

// The standard deviation of the values' sum, if each is first divided by its run's slowness.
static double spread_of(const double *values, const double *slowness, size_t runs)
{
    double mean = 0, squares = 0, count = (double)runs;
    for (size_t run = 0; run < runs; run++)
        mean += values[run] / (slowness ? slowness[run] : 1) / count;
    for (size_t run = 0; run < runs; run++)
        squares += pow(values[run] / (slowness ? slowness[run] : 1) - mean, 2);
    return sqrt(squares / (count - 1) * count);
}

// How much longer than on average the typical function took. Votes go by the root of the cost, so
// that neither one hot function nor a crowd of cold ones decides.
static double slowness_of(const struct run_costs *costs, size_t rows, size_t run)
{
    AUTO_FREE struct votes votes = {0};
    for (size_t row = 0; row < rows; row++) {
        const double *self = costs->self + row * costs->runs;
        double mean = sum_of(self, costs->runs) / (double)costs->runs, least = self[0];
        for (size_t other = 1; other < costs->runs; other++)
            least = fmin(least, self[other]);
        if (least > 0)
            vector_push(&votes, {self[run] / mean, sqrt(least)});
    }
    return votes_quantile(&votes, 0.5) ?: 1;
}

static void widen(double *spread, double by)
{
    *spread = hypot(*spread, by);
}

void spread_add(struct difference *difference, const struct run_costs *costs)
{
    size_t runs = costs->runs, rows = difference->functions.count;
    AUTO_FREE double *slowness = NEW_ARRAY(double, runs);
    AUTO_FREE double *wholes = NEW_ARRAY(double, runs);
    for (size_t run = 0; run < runs; run++)
        slowness[run] = slowness_of(costs, rows, run);
    // If the other side is a single run, it is taken to vary as one of these does.
    double times =
        difference->runs_before + difference->runs_after == runs + 1 ? sqrt(1 + (double)runs) : 1;
    for (size_t row = 0; row < rows; row++) {
        struct function_change *function = &difference->functions.items[row];
        widen(&function->self.spread, times * spread_of(costs->self + row * runs, slowness, runs));
        widen(&function->total.spread,
              times * spread_of(costs->total + row * runs, slowness, runs));
        for (size_t run = 0; run < runs; run++)
            wholes[run] += costs->self[row * runs + run];
    }
    widen(&difference->total.spread, times * spread_of(wholes, NULL, runs));
    widen(&difference->speed_spread, times * spread_of(slowness, NULL, runs) / (double)runs);
}
