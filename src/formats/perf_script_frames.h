// Turns the frames of `perf script` text into a profile's.
#pragma once

#include "formats/perf_script_syntax.h"
#include "profile/profile.h"

frame_id script_add_frame(struct profile *profile, const struct script_frame *frame,
                          bool drops_address);
// The same frame, at a line of a file.
frame_id script_place_frame(struct profile *profile, frame_id frame, string_id file, uint32_t line);
