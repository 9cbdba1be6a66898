// The events that the kernel names alike on every machine.
#pragma once

#include <linux/perf_event.h>

#include "base/compiler.h"

struct generic_event {
    const char *name, *other_name;
    uint32_t type;
    uint64_t config;
    const char *meaning;
};

extern const struct generic_event generic_events[]; // ends with a zeroed one

const struct generic_event *generic_event_find(const char *name);
// The one that an attribute stands for, whichever core type it is on, or NULL.
const struct generic_event *generic_event_of(const struct perf_event_attr *attr);
