// The one screen that `sonde run` prints.
#pragma once

#include "base/output.h"
#include "profile/profile.h"

// Adds the heading of a report and as many hot functions as leave a few of 24 lines free. It is as
// wide as the terminal, or else 80 columns.
MUST_USE struct error *summary_write(struct output *output, struct profile *profile);
