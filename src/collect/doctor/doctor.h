// Tries each of sonde's abilities, on a child of its own. It changes nothing.
#pragma once

#include "analyse/checkup.h"
#include "base/error.h"

// Fills a zeroed one. An ability that is lacking is no error.
MUST_USE struct error *doctor_examine(struct checkup *checkup);
