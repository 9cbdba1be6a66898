// What was observed. Facts stream past; only the tables that they refer to stay in memory.
#pragma once

#include "profile/tables.h"

#define FACT_MAX_WEIGHTS 63

// Every kind has `time` and `track`, and may have `attributes` and `weights`.
enum fact_kind {
    // `stack` cost the weights. With a `duration`, it stood for that long from `time`.
    FACT_SAMPLE,
    // `name` lasted for `duration`, or was an instant; `stack` began it. Spans nest by time.
    FACT_SPAN,
    // `name` (a message, a launch, a wake-up) went from `track` and `stack` to `peer_track` and
    // `peer_stack`, and arrived after `duration`.
    FACT_LINK,
    // For sources without stacks: the calls from the frame of `peer_stack` to that of `stack`,
    // and what they cost, callees included. Own costs are samples of one frame.
    FACT_ARC,
    // A point of one series for each weight.
    FACT_COUNTER,
    // The weights of the bucket from `low` up to, but without, `high` of the histogram `name`.
    FACT_HISTOGRAM,
    // A fault of the target's, of the kind `name`, at `stack`.
    FACT_ERROR,
    // The collector lost these weights, for the cause `name`. The attribute "remedy" may follow.
    FACT_LOSS,
    FACT_KINDS,
};

struct weight {
    metric_id metric;
    int64_t value;
};

struct fact {
    enum fact_kind kind;
    track_id track;
    uint64_t time; // ns; 0 in sources that have no time
    uint64_t duration;
    stack_id stack;
    string_id name;
    attribute_id attributes;
    track_id peer_track;
    stack_id peer_stack;
    uint32_t weight_count;
    const struct weight *weights;
    int64_t low, high;
};

// A span with no more than this to it. Many are encoded faster together than as facts.
struct span {
    uint64_t time, duration;
    string_id name;
    attribute_id attributes;
};

// As a duration: this item of a batch is passed over.
#define SPAN_OMITTED UINT64_MAX

// The sum stops at the end of time, instead of wrapping.
static inline uint64_t fact_end(const struct fact *fact)
{
    return fact->time + MIN(fact->duration, UINT64_MAX - fact->time);
}
