// The events that are known without a counter: the time, and what getrusage says of a command.
#pragma once

#include <sys/resource.h>

#include "collect/counters/events.h"
#include "collect/counters/generic.h"

// What to look up in place of counting the event, or NULL.
const struct generic_event *accounts_find(const struct event *event, bool has_usage);
// In the event's own unit, or NaN. `usage` may be NULL.
double accounts_look_up(const struct generic_event *event, const struct rusage *usage,
                        double elapsed);

double timeval_nanoseconds(struct timeval time);
