// Folded stacks: a line holds frames joined by `;`, outermost first, and then a count.
#pragma once

// Where every line has two counts, the first goes to this metric and the second to `samples`.
#define FOLDED_BASELINE_METRIC "baseline"
