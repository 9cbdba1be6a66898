// Medians and other quantiles of weighted numbers.
#pragma once

#include "base/vector.h"

struct vote {
    double value, weight;
};

struct votes {
    VECTOR_FIELDS(struct vote);
};

// The least value that has that share of the weight at or below it; 0 if there are none.
// It sorts the votes.
double votes_quantile(struct votes *votes, double share);
