// Each function's work against the most that one core of the machine can do.
//
// The work at each roof takes a least time: the FLOPs over the peak rate, and the bytes that each
// level of memory delivered over its bandwidth. The longest of those limits the function.
#pragma once

#include "analyse/study.h"

enum roof {
    ROOF_L1,
    ROOF_L2,
    ROOF_LL,
    ROOF_MEMORY,
    MEMORY_ROOFS,
    ROOF_COMPUTE = MEMORY_ROOFS, // in double precision; single has twice the lanes
    ROOF_SCALAR,                 // only drawn: without vectors or fused multiply-adds
    ROOF_COUNT,
};

// Bytes or FLOPs a second; 0 for a level that the machine lacks.
struct roofs {
    double rates[ROOF_COUNT];
};

void roofs_store(const struct roofs *roofs, struct profile *profile);
bool roofs_are_stored(const struct profile *profile);
const char *roof_name(enum roof roof);

// What was inlined into a function counts for it: samples cannot tell the two apart well enough.
struct roofline_point {
    function_id function;
    double time; // ns of CPU time
    double samples;
    double flops, single_flops; // the first includes the second
    double bytes[MEMORY_ROOFS];
    enum roof limit;
    double attained; // the share of that roof
};

struct roofline {
    struct roofs roofs;
    double time;                          // of all the samples
    VECTOR(struct roofline_point) points; // the longest first
};

// Fills a zeroed one. False if the profile has no roofs.
bool roofline_find(struct roofline *roofline, const struct study *study);
void roofline_deinit(struct roofline *roofline);

// FLOPs a byte, at the level that limits it, or at the first if none does.
static inline double point_intensity(const struct roofline_point *point)
{
    double bytes = point->bytes[point->limit == ROOF_COMPUTE ? ROOF_L1 : point->limit];
    return point->flops / MAX(bytes, 1);
}

// Billions a second.
static inline double point_rate(const struct roofline_point *point, double amount)
{
    return amount / point->time;
}
