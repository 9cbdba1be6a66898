// Finds what one event's name stands for.
#pragma once

#include "collect/counters/events.h"

// `terms` is what stood between the slashes of "NAME/TERMS/", or NULL.
// Fills `parts`, which starts empty. A part has a name only if it differs from what was written.
// Parts of one event have the same `origin`, counted from 0; only a pattern gives several events.
MUST_USE struct error *event_resolve(struct hardware *hardware, const char *name, const char *terms,
                                     struct events *parts);
