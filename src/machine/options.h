// Where a machine finds the files and names of what it observes.
#pragma once

#include "binary/symbols.h"
#include "machine/mapped_file.h"

struct machine_options {
    // The tasks run here and now, so /proc and the kernel's symbols are theirs.
    bool is_live;
    const struct debug_search *search; // may be NULL

    // For events that were recorded elsewhere or earlier. Either may be NULL.
    // Asked once for each distinct file. If it finds none, any note is its own to write.
    struct image *(*open_file)(void *context, const struct mapped_file *file);
    // Where the running kernel has the code of a recorded address; 0 leaves the frame unnamed.
    uint64_t (*kernel_address)(void *context, uint64_t recorded);
    void *context;
};
