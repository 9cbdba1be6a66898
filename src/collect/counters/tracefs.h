// Tracepoints' numbers and layouts. Names are like "sched:sched_waking".
//
//     AUTO_CLOSE int tracefs = -1;
//     TRY(tracefs_open(NULL, &tracefs));
//     TRY(tracefs_id(tracefs, "sched:sched_waking", &attr.config));
#pragma once

#include <linux/types.h>

#include "base/buffer.h"
#include "base/error.h"
#include "collect/counters/folder.h"

struct tracepoint_field {
    uint32_t offset, size; // within PERF_SAMPLE_RAW's data
};

struct tracepoint_declaration {
    const char *type, *name;
    struct tracepoint_field place;
    bool is_signed, is_array;
};

// Opens tracefs's `events` folder under `sysfs` (NULL for "/sys"). If it is not mounted there,
// this uses a mount that is attached nowhere and ends with the descriptor.
MUST_USE struct error *tracefs_open(const char *sysfs, int *tracefs);
// The error's code is ENOENT if there is no such tracepoint.
MUST_USE struct error *tracefs_id(int tracefs, const char *name, __u64 *id);
MUST_USE struct error *tracefs_field(int tracefs, const char *name, const char *field,
                                     struct tracepoint_field *found);
// For all of the fields: the text that describes them, and then each in turn, which cuts it up.
MUST_USE struct error *tracefs_format(int tracefs, const char *name, struct buffer *format);
bool tracefs_next_field(char **format, struct tracepoint_declaration *found);
// The tracepoints that match a shell pattern such as "sched:*wak*".
struct folder tracefs_match(int tracefs, const char *pattern);
