// Folded stacks: a line holds frames joined by `;`, outermost first, and then a count.
#pragma once

#include "analyse/fold_tree.h"
#include "base/output.h"

// Where every line has two counts, the first goes to this metric and the second to `samples`.
#define FOLDED_BASELINE_METRIC "baseline"

// The style that suits the format from which the profile came.
enum fold_style folded_style(const struct profile *profile);
// What a view of `metric` is compared with, if the profile came from lines with two counts; or 0.
metric_id folded_baseline(const struct profile *profile, metric_id metric);

// Writes a line for each stack, in byte order.
void folded_write(const struct fold_source *source, struct output *output);
MUST_USE struct error *folded_export(struct profile *profile, const struct selection *selection,
                                     struct output *output);
