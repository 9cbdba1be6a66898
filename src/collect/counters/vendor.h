// The events of the vendors' manuals, such as "inst_retired.any_p", through libpfm4.
#pragma once

#include "collect/counters/catalogue.h"
#include "collect/counters/events.h"

// Adds a part for each PMU that has the event, and none if the name is unknown.
MUST_USE struct error *vendor_encode(const struct hardware *hardware, const char *name,
                                     struct events *parts);
MUST_USE struct error *vendor_list(struct hardware *hardware, struct catalogue *catalogue);
