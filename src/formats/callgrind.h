// The text that Callgrind and Cachegrind write and KCachegrind reads: costs by line, and by call.
#pragma once

#include "formats/format.h"
#include "formats/slice.h"

#define CALLGRIND_MAX_EVENTS (FACT_MAX_WEIGHTS - 1) // an arc also weighs its calls

// Each kind of name has abbreviations of its own.
enum callgrind_name {
    CALLGRIND_OBJECT,
    CALLGRIND_FILE,
    CALLGRIND_FUNCTION,
    CALLGRIND_NAME_KINDS,
};

// Defines the metric that an event, such as `Ir`, stands for.
metric_id callgrind_metric(struct profile *profile, struct slice name);

MUST_USE struct error *callgrind_import(struct profile *profile, struct lines *lines,
                                        const struct import_options *options);
MUST_USE struct error *callgrind_export(struct profile *profile, const struct selection *selection,
                                        struct output *output);
