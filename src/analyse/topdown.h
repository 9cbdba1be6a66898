// Divides a core's pipeline slots by what they were spent on.
#pragma once

#include "analyse/counts.h"

struct topdown_share {
    const char *name; // like "frontend bound"
    double share;     // from 0 to 1; NaN if an event that it needs has no count
    bool is_detail;   // a part of the last share before it that is none
    bool is_high;     // above the level at which Intel advises a closer look
};

struct topdown {
    const char *core_type;
    int cpu;
    struct topdown_share shares[13];
    size_t share_count;
};

struct topdowns {
    VECTOR_FIELDS(struct topdown);
};

// One for each core type, or CPU, that has counts with a role and did any work.
struct topdowns topdowns_find(const struct counts *counts);
