// The frames of games and other loops with a deadline: how long they took, and why some were slow.
#pragma once

#include "analyse/selection.h"

// A frame is slow if it took this many times the median. One that misses a refresh takes two.
#define SLOW_FRAME_FACTOR 1.5

struct loop_frame {
    uint64_t time;
    int64_t duration;
    uint32_t number; // in its set in the whole recording, from 1
    track_id thread; // that ended it
};

// What took longer in a slow frame: a zone's own time, or a function's with its callees.
struct frame_growth {
    track_id thread;
    string_id zone; // both are 0 for the time outside all zones
    function_id function;
    int64_t time, typical;
};

static inline const char *growth_zone_name(const struct profile *profile,
                                           const struct frame_growth *growth)
{
    return growth->zone ? profile_text(profile, growth->zone) : "[outside zones]";
}

struct frame_growths {
    VECTOR_FIELDS(
        struct frame_growth); // those of the frame's thread first, and the most telling first
};

struct slow_frame {
    struct loop_frame frame;
    struct frame_growths zones, functions;
};

struct frame_set {
    track_id track;
    VECTOR(struct loop_frame) frames; // in the order of time
    int64_t total, median, p99, longest;
    size_t slow_count;
    VECTOR(struct slow_frame) slowest;
};

struct frame_sets {
    VECTOR_FIELDS(struct frame_set);
};

struct frame_bucket {
    int64_t low, high, count;
};

struct frame_histogram {
    VECTOR_FIELDS(struct frame_bucket);
};

// Takes the frames that lie wholly in the selected time, and explains each set's slowest ones.
MUST_USE struct error *frame_sets_find(struct frame_sets *sets, struct profile *profile,
                                       const struct selection *selection, size_t most_explained);
void frame_sets_deinit(struct frame_sets *sets);

int frames_longest_first(const void *left, const void *right);

// The buckets that are not empty, six to a tenfold length, with round bounds.
void frame_set_histogram(const struct frame_set *set, struct frame_histogram *histogram);

// Fills in the growths of `slowest`, against frames of about the median's length.
MUST_USE struct error *frame_set_explain(struct frame_set *set, struct profile *profile,
                                         const struct loop_frame *typical, size_t typical_count);
