// Chrome's trace event JSON, which compilers, runtimes and build tools write too.
//
// Events come in any order, and their times may be negative. So chrome_import.c first collects
// them, and the files for spans, samples and counters make facts of them once all are known.
#pragma once

#include "formats/format.h"
#include "formats/json_items.h"

// Times are microseconds.
#define CHROME_TIME_DECIMALS 3

#define CHROME_ASYNC_LANE "async"
#define CHROME_CATEGORY_KEY "category"
// The label of the samples that stand for the own time of spans.
#define CHROME_OWN_TIME_KEY "origin"
#define CHROME_OWN_TIME_VALUE "span"

struct chrome_event {
    int64_t time, end;
    uint32_t order; // in the file
    track_id track;
    string_id name;
    attribute_id attributes;
    uint32_t series; // events of one series belong together, as a beginning and its end do
    char phase;
};

struct chrome_events {
    VECTOR_FIELDS(struct chrome_event);
};

// The times of all events.
struct chrome_range {
    int64_t origin; // the earliest if that is negative, else 0
    int64_t end;
};

struct chrome_spans {
    struct chrome_events whole;  // 'X' on a thread, 'b' on a lane of its own, 'i' for an instant
    struct chrome_events halves; // 'B' and 'E' on threads; 'b' and 'e' on processes
    struct chrome_events flows;  // 's', 't' and 'f'
};

void chrome_spans_deinit(struct chrome_spans *spans);
// Adds spans, links and, for the own time of each span on a thread, samples of `time`.
MUST_USE struct error *chrome_spans_finish(struct chrome_spans *spans, struct profile *profile,
                                           struct chrome_range range);

struct chrome_node {
    uint32_t parent; // an index plus one, or 0
    frame_id frame;  // 0 for a root that is no call
    stack_id stack;
    uint32_t depth;
    bool is_defined, is_resolved;
};

struct chrome_sample {
    int64_t time, weight;
    track_id track;
    uint32_t node;
    uint32_t v8_profile; // its index plus one, or 0
};

struct v8_profile {
    struct {
        track_id process;
        uint32_t id;
    } key;
    track_id track;
    int64_t start, time;
    size_t sample_count;
    bool is_repeat;
};

struct chrome_samples {
    struct string_table node_ids; // each node's ID, after the number of its profile
    VECTOR(struct chrome_node) nodes;
    VECTOR(struct chrome_sample) samples;
    TABLE(struct v8_profile) v8_profiles;
    struct buffer scratch;
};

void chrome_samples_deinit(struct chrome_samples *samples);
// A member of the trace's `stackFrames`.
void chrome_samples_add_frame(struct chrome_samples *samples, struct profile *profile,
                              const struct json_value *frame);
// A sample whose `sf` names such a frame.
void chrome_samples_add(struct chrome_samples *samples, const struct chrome_event *event,
                        const struct json_value *frame_id, int64_t weight);
// The `data` of a `Profile` or `ProfileChunk` event, in which V8 streams its samples.
void chrome_samples_add_v8(struct chrome_samples *samples, struct profile *profile,
                           const struct chrome_event *event, const struct json_value *data);
MUST_USE struct error *chrome_samples_finish(struct chrome_samples *samples,
                                             struct profile *profile, struct chrome_range range);

struct chrome_point {
    int64_t time;
    track_id track;
    metric_id metric;
    double value;
};

struct chrome_counters {
    VECTOR(struct chrome_point) points;
    struct buffer name;
};

void chrome_counters_deinit(struct chrome_counters *counters);
// Each of the arguments that is a number is a point of a series.
MUST_USE struct error *chrome_counters_add(struct chrome_counters *counters,
                                           struct profile *profile,
                                           const struct chrome_event *event, struct slice id,
                                           const struct json_value *arguments);
void chrome_counters_finish(const struct chrome_counters *counters, struct profile *profile,
                            struct chrome_range range);

MUST_USE struct error *chrome_import(struct profile *profile, struct bytes input,
                                     const struct import_options *options);
MUST_USE struct error *chrome_export(struct profile *profile, const struct selection *selection,
                                     struct output *output);
// The input from its first bracket on, without the comments above that.
struct slice chrome_json_text(struct bytes input);
