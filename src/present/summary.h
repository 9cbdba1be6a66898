// The one screen that `sonde run` prints.
#pragma once

#include "base/output.h"
#include "profile/profile.h"

// Adds the heading of a report, the findings, and as many hot functions as leave a few of 24 lines
// free. It is as wide as the terminal, or else 80 columns. `input` is as in a selection.
MUST_USE struct error *summary_write(struct output *output, struct profile *profile,
                                     const char *input);
