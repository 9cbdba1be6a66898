// The terms between an event's slashes, as in "cpu/event=0x3c,edge,name=wakes/".
#pragma once

#include "collect/counters/events.h"
#include "collect/counters/generic.h"

// Applies them from left to right. Without a PMU, only the terms that all events have are known.
MUST_USE struct error *terms_apply(struct hardware *hardware, const char *terms,
                                   struct event *event);

void event_set_generic(struct event *event, const struct hardware *hardware,
                       const struct generic_event *generic);
// Reads "r1a8" or "r0x1a8".
bool parse_raw_event(const char *name, __u64 *config);
