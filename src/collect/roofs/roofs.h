// Measures the most that one core of this machine can compute, and fetch from each level of memory.
#pragma once

#include "analyse/roofline.h"
#include "collect/cache/geometry.h"

// It takes a fraction of a second. `geometry` must be this machine's.
MUST_USE struct error *roofs_measure(struct roofs *roofs, const struct cache_geometry *geometry);
