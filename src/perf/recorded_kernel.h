// Relates the kernel that a perf.data file was recorded on to the one that runs now.
#pragma once

#include "perf/layout.h"

struct kernel_range {
    uint64_t start, size;
};

struct recorded_kernel {
    const struct layout *layout;
    struct kernel_range text;
    const char *anchor_name; // a symbol, such as _text, and where it was
    uint64_t anchor;
    char build_id[BUILD_ID_TEXT_SIZE];
    VECTOR(struct kernel_module {
        struct kernel_range range;
        char *path;
    }) modules;

    bool is_judged;
    uint64_t shift;       // from its addresses to the running kernel's
    const char *obstacle; // why its frames have no names, or NULL
    const char *remedy;
};

void recorded_kernel_deinit(struct recorded_kernel *kernel);
// For a mapping of the kernel or of one of its modules.
void recorded_kernel_map(struct recorded_kernel *kernel, const struct mapped_file *file);
// Where the same code is now, or 0 if that cannot be shown.
uint64_t recorded_kernel_address(struct recorded_kernel *kernel, uint64_t address);

// Whether the file names this host and the release of the running kernel.
bool layout_is_of_this_machine(const struct layout *layout);
