// Opens an event for a trial.
#pragma once

#include <errno.h>

#include "collect/perf_open.h"

#define ON_ITSELF ((struct perf_place){.tid = 0, .cpu = -1})

// The error has only the cause and the remedy: the check's title says what was opened.
static inline MUST_USE struct error *own_event_open(struct perf_event_attr *attributes,
                                                    struct perf_place place, int *fd)
{
    *fd = perf_open(attributes, place, -1);
    return *fd < 0 ? perf_explain_cause(errno, attributes, place) : NULL;
}
