// Costs by any grouping of frames, such as by instruction. A stack counts once in a place's total,
// however often it passes through the place.
#pragma once

#include "analyse/tally.h"

struct frame_place {
    uint32_t place; // from 1; 0 for a frame that belongs to none
    bool is_own;    // a sample that stops in this frame is the place's own cost
};

// `places` is by frame. Returns the costs in the study's metric by place, from 0 to `place_count`,
// which the caller frees.
struct cost *place_costs(const struct study *study, const struct frame_place *places,
                         size_t place_count);
