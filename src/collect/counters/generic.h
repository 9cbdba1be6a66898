// The events that the kernel names alike on every machine.
#pragma once

#include <linux/perf_event.h>

#include "base/compiler.h"

// The type of times that sonde measures itself. No PMU has it.
#define EVENT_TYPE_TIME UINT32_MAX
enum time_event {
    TIME_ELAPSED,
    TIME_USER,
    TIME_SYSTEM
};

struct generic_event {
    const char *name, *other_name;
    uint32_t type;
    uint64_t config;
    const char *meaning;
};

extern const struct generic_event generic_events[]; // ends with a zeroed one

static inline bool generic_event_needs_core(const struct generic_event *event)
{
    return event->type == PERF_TYPE_HARDWARE || event->type == PERF_TYPE_HW_CACHE;
}

const struct generic_event *generic_event_find(const char *name);
// The one that an attribute stands for, whichever core type it is on, or NULL.
const struct generic_event *generic_event_of(const struct perf_event_attr *attr);
