// Finds the inlined calls and the lines of the frames of `perf script` text, in the programs that
// it names. A frame stays as it is if its program is gone, or has another function at its address.
#pragma once

#include "binary/symbols.h"
#include "formats/stack_path.h"

struct script_program {
    bool was_opened;
    struct image *image;
    struct symbols *symbols;
};

struct script_inlines {
    VECTOR(struct script_program) programs; // by module
    VECTOR(frame_id) found[2];              // by frame; as one that was running, and as a caller
    struct location location;
};

void script_inlines_deinit(struct script_inlines *inlines);
// Replaces the path's frames.
void script_inlines_find(struct script_inlines *inlines, struct profile *profile,
                         struct stack_path *path);
