#include "formats/pprof.h"

#include "formats/snapshot.h"

#define LAST_FIELD 15
#define STRINGS_FIELD 6
#define WIRE_NUMBER 0
#define WIRE_BYTES 2

static const struct {
    const char *type, *metric;
} renamed_types[] = {
    {"alloc_objects", "alloc-count"},
    {"alloc_space", "alloc-bytes"},
    {"inuse_objects", "live-count"},
    {"inuse_space", "live-bytes"},
};

static const char *const unit_names[UNIT_OTHER] = {
    [UNIT_COUNT] = "count",
    [UNIT_NANOSECONDS] = "nanoseconds",
    [UNIT_BYTES] = "bytes",
    [UNIT_PERCENT] = "percent",
};

metric_id pprof_metric(struct profile *profile, const char *type, const char *unit)
{
    for (size_t i = 0; i < ARRAY_LENGTH(renamed_types); i++)
        if (strcmp(type, renamed_types[i].type) == 0)
            return strcmp(type, "inuse_objects") == 0
                       ? profile_metric(profile, "live-count")
                       : profile_metric(profile, renamed_types[i].metric);
    struct metric metric = {.name = profile_string(profile, *type ? type : "samples")};
    while (*unit && metric.unit < UNIT_OTHER && strcmp(unit, unit_names[metric.unit]) != 0)
        metric.unit++;
    if (metric.unit == UNIT_OTHER)
        metric.unit_name = profile_string(profile, unit);
    return profile_define_metric(profile, metric);
}

const char *pprof_type_name(const struct profile *profile, metric_id metric)
{
    const char *name = profile_text(profile, profile->metrics.items[metric].name);
    for (size_t i = 0; i < ARRAY_LENGTH(renamed_types); i++)
        if (strcmp(name, renamed_types[i].metric) == 0)
            return renamed_types[i].type;
    return name;
}

const char *pprof_unit_name(const struct profile *profile, metric_id metric)
{
    const struct metric *row = &profile->metrics.items[metric];
    return row->unit == UNIT_OTHER ? profile_text(profile, row->unit_name) : unit_names[row->unit];
}

// The format has no mark. But its fields are few, and its first string is empty, which takes a
// NUL that no text has. Where the strings are cut off, the text of no other format gets this far.
static bool recognises(struct bytes input)
{
    size_t fields = 0;
    for (struct cursor cursor = cursor_over(input); cursor_left(&cursor); fields++) {
        uint64_t tag = cursor_uleb(&cursor), field = tag >> 3, wire = tag & 7;
        uint64_t value = cursor_uleb(&cursor);
        if (cursor.failed)
            break;
        if (!field || field > LAST_FIELD || (wire != WIRE_NUMBER && wire != WIRE_BYTES))
            return false;
        if (field == STRINGS_FIELD)
            return wire == WIRE_BYTES && !value;
        if (wire == WIRE_BYTES)
            cursor_skip(&cursor, value);
    }
    return fields > 100 && memchr(input.data, '\x01', input.size);
}

const struct format pprof_format = {
    .name = "pprof",
    .summary = "a pprof profile",
    .recognises = recognises,
    .import = pprof_import,
    .export = pprof_export,
};
