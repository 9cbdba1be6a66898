// Every event that has a name on this machine.
#pragma once

#include "collect/counters/pmu.h"

enum event_kind {
    EVENT_HARDWARE,
    EVENT_SOFTWARE,
    EVENT_CACHE,
    EVENT_PMU,    // an alias in sysfs
    EVENT_VENDOR, // from the vendor's manual, through libpfm4
    EVENT_TRACEPOINT,
    EVENT_KIND_COUNT,
};

// The texts belong to `hardware`, and any but the name may be NULL.
struct catalogue_entry {
    enum event_kind kind;
    const char *name, *other_name, *meaning;
};

struct catalogue {
    VECTOR_FIELDS(struct catalogue_entry);
};

MUST_USE struct error *catalogue_add(struct catalogue *catalogue, struct hardware *hardware,
                                     enum event_kind kind);
// "there is no event NAME", with the nearest names.
struct error *catalogue_explain_unknown(struct hardware *hardware, const char *name);
