// The boxes of a timeline: spans by track and depth. Where there are too many, neighbours within a
// short time become one crowd, so that the picture keeps its shape in bounded memory.
#pragma once

#include "analyse/selection.h"

// The timeline shows no more.
#define BOX_LEVELS 64

struct box {
    uint64_t time, end;
    string_id name; // of a crowd: 0 unless all have the same
    attribute_id attributes;
    uint32_t count;
    bool is_kept, has_value; // one that is kept never joins a crowd
    union {
        int64_t value;
        uint64_t longest; // of a crowd
    };
};

struct box_level {
    VECTOR_FIELDS(struct box); // in the order of time
};

struct box_track {
    VECTOR(struct box_level) levels;
    VECTOR(uint64_t) open_until;
};

struct boxes {
    VECTOR(struct box_track) tracks;
    size_t count, span_count;
    uint64_t grain; // no crowd is longer; 0 if there are none
};

// A time in which so many spans are kept.
struct precious_time {
    struct time_range range;
    size_t room;
};

struct box_options {
    struct time_range window; // spans that touch it are taken whole
    size_t limit;
    struct precious_time *precious; // in the order of their starts; their room is used up
    size_t precious_count;
};

MUST_USE struct error *boxes_gather(struct boxes *boxes, struct profile *profile,
                                    const struct selection *selection, struct box_options options);
void boxes_deinit(struct boxes *boxes);
