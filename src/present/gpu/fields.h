// The fields of `nvidia-smi --query-gpu` and `--query-compute-apps`, spelled as it spells them.
#pragma once

#include "analyse/system/gpu_figures.h"
#include "base/buffer.h"

// What a field is asked of.
struct gpu_subject {
    const struct gpu_reading *reading;
    const struct gpu_figures *gpu;
    const struct gpu_process *process; // NULL for the GPU itself
    const char *process_name;          // NULL if it is unknown
};

enum gpu_field_kind {
    // Of one figure, which has to be read for them.
    FIELD_NUMBER,
    FIELD_MEBIBYTES,
    FIELD_WATTS,
    FIELD_STATE,
    FIELD_REASON,
    FIELD_MASK,
    FIELD_PERFORMANCE_STATE,
    FIELD_VERSION,
    // The rest.
    FIELD_TEXT,
    FIELD_DRIVER,
    FIELD_TIME,
    FIELD_PROCESS_NAME,
    FIELD_INDEX,
    FIELD_COUNT,
    FIELD_PID,
    FIELD_PROCESS_MEMORY,
};

struct gpu_field {
    const char *name, *alias;
    enum gpu_field_kind kind;
    enum gpu_figure figure;
    const char *unit;
    union {
        size_t text_offset;
        enum gpu_clock_reason reason;
        const char *const *states; // ends with NULL
    };
};

// Both end with a zeroed one.
extern const struct gpu_field gpu_fields[], gpu_process_fields[];

// NULL if there is none of that name.
const struct gpu_field *gpu_field_find(const struct gpu_field *fields, const char *name);
// In its unit; NaN if it is unknown, or no number.
double gpu_field_number(const struct gpu_field *field, const struct gpu_subject *subject);
// Adds the value, not yet escaped and without its unit. False, adding nothing, if it is unknown.
bool gpu_field_write(struct buffer *into, const struct gpu_field *field,
                     const struct gpu_subject *subject);

static inline bool gpu_field_has_figure(const struct gpu_field *field)
{
    return field->kind < FIELD_TEXT;
}
