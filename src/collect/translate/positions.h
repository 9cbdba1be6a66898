// From the translator's code positions to frames. Called under the profile's lock.
#pragma once

#include "machine/machine.h"
#include "wire/translate.h"

// Set the first three of a zeroed one.
struct positions {
    struct machine *machine;
    struct translation_board *board;
    const char *function; // a pattern for frame_is_chosen(), or NULL
    VECTOR(struct counted_mapping) mappings;
    TABLE(struct counted_address) addresses;
    struct id_map symbols;  // by the address of their code
    VECTOR(bool) is_chosen; // by frame
    struct location location;
};

void positions_deinit(struct positions *positions);
// Opens the files that have been mapped since the last call, since they may soon be gone.
void positions_catch_up(struct positions *positions);
frame_id position_frame(struct positions *positions, struct code_position position);

// Whether the frame lies in the function that was asked for.
static inline bool frame_is_chosen(const struct positions *positions, frame_id frame)
{
    return frame < positions->is_chosen.count && positions->is_chosen.items[frame];
}
