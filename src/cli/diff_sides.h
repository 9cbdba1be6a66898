// Opens the two sides of a comparison. Each is a file, or a folder of repeated runs.
#pragma once

#include "analyse/difference.h"
#include "cli/reading.h"

struct side {
    struct reading reading; // of a folder: its runs, merged
    struct study study;
    VECTOR(struct side *) runs;
    struct runs studies; // of those
    char *path;          // of a run in a folder
};

void side_deinit(struct side *side);

// Fills zeroed sides, with studies of one metric. The output is the later side's.
MUST_USE struct error *sides_open(struct side *before, struct side *after,
                                  struct reading_options reading, char *const *paths);
