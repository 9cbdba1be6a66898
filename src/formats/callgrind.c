#include "formats/callgrind.h"

#include "formats/lines.h"

#define MAX_HEADER_LINES 100

static const struct event {
    const char *name, *metric, *part_of;
} events[] = {
    {"Ir", "instructions"},
    {"Dr", "reads"},
    {"Dw", "writes"},
    {"I1mr", "l1i-misses"},
    {"D1mr", "l1d-read-misses", "l1d-misses"},
    {"D1mw", "l1d-write-misses", "l1d-misses"},
    {"ILmr", "ll-instruction-misses", "ll-misses"},
    {"DLmr", "ll-read-misses", "ll-misses"},
    {"DLmw", "ll-write-misses", "ll-misses"},
    {"Bc", "conditional-branches", "branches"},
    {"Bi", "indirect-branches", "branches"},
    {"Bcm", "conditional-branch-misses", "branch-misses"},
    {"Bim", "indirect-branch-misses", "branch-misses"},
};

metric_id callgrind_metric(struct profile *profile, struct slice name)
{
    for (const struct event *event = events; event < events + ARRAY_LENGTH(events); event++) {
        if (!slice_is(name, event->name))
            continue;
        metric_id whole = event->part_of ? profile_metric(profile, event->part_of) : 0;
        return profile_define_metric(
            profile, (struct metric){profile_string(profile, event->metric), .part_of = whole});
    }
    // The file's costs add up, whatever the name means elsewhere.
    metric_id metric = profile_metric(profile, profile_text(profile, line_string(profile, name)));
    profile->metrics.items[metric].kind = METRIC_SUM;
    return metric;
}

static bool recognises(struct bytes input)
{
    struct lines lines = lines_over(input);
    if (slice_starts_with(lines.rest, "# callgrind format"))
        return true;
    bool has_events = false;
    struct slice line;
    for (size_t i = 0; i < MAX_HEADER_LINES && lines_next_data(&lines, &line); i++) {
        has_events |= slice_starts_with(line, "events:");
        if (has_events && (slice_starts_with(line, "fn=") || slice_starts_with(line, "fl=")))
            return true;
    }
    return false;
}

const struct format callgrind_format = {
    .name = "callgrind",
    .summary = "a Callgrind or Cachegrind file",
    .recognises = recognises,
    .import_lines = callgrind_import,
    .export = callgrind_export,
};
