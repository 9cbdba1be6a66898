// Turns the events of `perf script` text into metrics.
//
// Each event is a metric under the name that perf printed. The first, together with its kin, is
// the default, and only its samples count as `samples`: a sum over unlike events means nothing.
#pragma once

#include "formats/slice.h"
#include "profile/profile.h"

// The property that names the default event.
#define PROPERTY_EVENT "event"

struct script_event {
    metric_id metric;
    bool is_default;
};

struct script_events {
    struct string_table names;
    VECTOR(struct script_event) known; // by name
    uint32_t latest;
    metric_id samples, default_family;
    int64_t total;
};

struct script_occurrence {
    struct slice event;
    uint64_t period; // 0 if it is not given
    bool has_payload;
};

void script_events_deinit(struct script_events *events);
// Fills in one or two weights.
MUST_USE struct error *script_events_weigh(struct script_events *events, struct profile *profile,
                                           struct script_occurrence occurrence,
                                           struct weight weights[2], uint32_t *count);
