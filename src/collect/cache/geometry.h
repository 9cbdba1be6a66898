// The sizes of the simulated caches: this machine's, or the user's.
#pragma once

#include "profile/profile.h"

#define CACHE_MAX_WAYS 256

enum cache_level {
    LEVEL_L1I,
    LEVEL_L1D,
    LEVEL_L2,
    LEVEL_LL,
    LEVEL_COUNT
};

struct cache_shape {
    uint64_t size; // 0 for an L2 that is not there
    uint32_t ways;
};

struct cache_geometry {
    struct cache_shape levels[LEVEL_COUNT];
    uint32_t line_size;
    bool is_assumed; // in part, because the kernel does not describe the caches
};

// Each of `chosen` is "SIZE,WAYS[,LINE]", "none" for L2, or NULL for this machine's.
MUST_USE struct error *cache_geometry_choose(struct cache_geometry *geometry,
                                             const char *const chosen[LEVEL_COUNT]);
void cache_geometry_store(const struct cache_geometry *geometry, struct profile *profile);
