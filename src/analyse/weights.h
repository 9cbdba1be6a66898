// What each stack cost on each track: the selected samples, summed for all metrics in one scan.
//
// A metric includes its parts. A snapshot metric has the value that stood at the end of the
// chosen time, and `growth-bytes` is never negative. The sizes of a metric's values add up to less
// than 2^63, so no sum of them overflows.
#pragma once

#include "analyse/selection.h"

// The most metrics that the samples of one profile may use.
#define WEIGHTS_MAX_METRICS 256

struct weight_row {
    track_id track;
    stack_id stack; // without its hidden frames
};

struct weight_column {
    VECTOR(int64_t) values; // by row; empty if no sample has this metric
    int64_t total;
    int64_t idle; // what `idle_apart` kept out of the rows and the total
};

struct weights {
    TABLE(struct weight_row) rows;        // each once, in the order of their first samples
    VECTOR(struct weight_column) columns; // by metric
    // `waiting` with its kernel frames, even if the selection ends waits in user code.
    struct weight_column uncut_waits;
};

// Fills zeroed weights.
MUST_USE struct error *weights_sum(struct weights *weights, struct profile *profile,
                                   const struct selection *selection);
void weights_deinit(struct weights *weights);

static inline int64_t column_get(const struct weight_column *column, size_t row)
{
    return row < column->values.count ? column->values.items[row] : 0;
}

static inline int64_t weights_get(const struct weights *weights, metric_id metric, size_t row)
{
    return column_get(&weights->columns.items[metric], row);
}

static inline int64_t weights_total(const struct weights *weights, metric_id metric)
{
    return weights->columns.items[metric].total;
}

// Whether any row has a value other than 0.
bool weights_have(const struct weights *weights, metric_id metric);

// For others that sum weights: adds the value without its sign, and is false if that overflows.
static inline bool add_size(int64_t *size, int64_t value)
{
    return value < 0 ? !__builtin_sub_overflow(*size, value, size)
                     : !__builtin_add_overflow(*size, value, size);
}

// Adds the value, but stops at the ends of the range.
static inline void add_saturating(int64_t *sum, int64_t value)
{
    if (__builtin_add_overflow(*sum, value, sum))
        *sum = value < 0 ? -INT64_MAX : INT64_MAX;
}

struct error *weights_are_too_large(const struct profile *profile, metric_id metric);
struct error *weights_have_too_many_metrics(void);
