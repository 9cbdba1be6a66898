// One `struct code` for each distinct file, shared by all the processes that map it.
#pragma once

#include "base/id_map.h"
#include "machine/code.h"
#include "machine/options.h"

struct code_files {
    struct id_map by_identity;
    VECTOR(struct code *) retired; // replaced in the map, but perhaps still in use
};

void code_files_deinit(struct code_files *files);

// Opens the file at once, since it may soon be gone. See mapped_file_open() for `relative`.
struct code *code_files_get(struct code_files *files, const struct machine_options *options,
                            const struct mapped_file *file, pid_t relative);

// Closes the files whose addresses are not among the keys of `in_use`, unless they still await
// names or keep coming back, as a compiler does.
void code_files_sweep(struct code_files *files, const struct id_map *in_use);
