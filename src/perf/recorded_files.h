// Finds the programs and libraries that a perf.data file has mapped, as they were then.
#pragma once

#include "binary/program_file.h"
#include "perf/layout.h"

struct recorded_files {
    const struct layout *layout;
    struct program_search search;
    int64_t written; // when the recording was last written, in ns since 1970
    struct string_table missing;
};

void recorded_files_deinit(struct recorded_files *files);

// By its build ID; with none, by its inode, if that has not been written to since.
// `generation` is the inode's, or 0. NULL if the file is not at hand.
struct image *recorded_files_open(struct recorded_files *files, const struct mapped_file *file,
                                  uint64_t generation);

// Adds a note for the missing files that the profile has frames in.
void recorded_files_explain(const struct recorded_files *files, struct profile *profile);
