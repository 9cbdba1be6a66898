// Writes samples as `perf script -F +pid` prints them.
#pragma once

#include "formats/format.h"

MUST_USE struct error *perf_script_export(struct profile *profile,
                                          const struct selection *selection, struct output *output);
