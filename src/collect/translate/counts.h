// Turns the translator's paths into stacks, and their counts into samples, once the program has
// ended. Called under the profile's lock.
#pragma once

#include "collect/translate/positions.h"

// Set the first two of a zeroed one.
struct translated_counts {
    struct positions positions;
    uint64_t start;
    uint64_t duration;
    VECTOR(struct counted_path) paths;
    VECTOR(struct path_record *) unknown_callers;
    TABLE(struct slot_meaning) meanings;
    VECTOR(frame_id) term_frames;
    TABLE(struct gathered_counts) gathered;
    TABLE(struct counted_track) tracks;
    metric_id metrics[COUNTED_METRIC_COUNT];
    bool has_counts;
};

void translated_counts_deinit(struct translated_counts *counts);
// What an instruction cost on a path, besides its weights. `path` is as the translator has it.
void translated_counts_add(struct translated_counts *counts, const struct path_record *path,
                           struct code_position position, const int64_t *values);
// Puts those, and all that the board holds, into the profile.
void translated_counts_finish(struct translated_counts *counts);
