// Makes spans of the begins and ends on one track, for sources that have millions of them.
//
// Spans are stored in batches, in the order of their starts, which readers then need not sort.
#pragma once

#include "profile/profile.h"

// So many facts, once decoded, stay in a reader's second-level cache.
#define NEST_BATCH 8192

struct nested_span {
    uint32_t index;      // among the spans
    uint32_t key;        // the source's own, to tell which one an end is for
    struct weight value; // it has none while the metric is 0
};

// Set the profile and the track of a zeroed one.
struct nest {
    struct profile *profile;
    track_id track;
    uint64_t time; // of the last event; none is taken to come before it
    size_t carried_count;
    VECTOR(struct span) spans;
    VECTOR(struct nested_span) open; // the innermost is last
};

void nest_deinit(struct nest *nest);
// Adds the spans that have ended to the profile.
void nest_flush(struct nest *nest);
// Ends the innermost span, marked as one whose real end was never seen.
void nest_cut_off(struct nest *nest, uint64_t time);
void nest_add_with_value(struct nest *nest, struct span *span, struct weight value);

static inline void nest_begin(struct nest *nest, uint64_t time, string_id name,
                              attribute_id attributes, uint32_t key)
{
    if (UNLIKELY(nest->spans.count >= NEST_BATCH + 2 * nest->carried_count))
        nest_flush(nest);
    nest->time = MAX(nest->time, time);
    vector_push(&nest->open, {nest->spans.count, key});
    vector_push(&nest->spans, {nest->time, SPAN_OMITTED, name, attributes});
}

// Of the innermost span. There must be one.
static inline void nest_end(struct nest *nest, uint64_t time)
{
    const struct nested_span *open = &nest->open.items[--nest->open.count];
    struct span *span = &nest->spans.items[open->index];
    nest->time = MAX(nest->time, time);
    span->duration = nest->time - span->time;
    if (UNLIKELY(open->value.metric))
        nest_add_with_value(nest, span, open->value);
}
