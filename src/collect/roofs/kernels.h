// The loops that find the roofs. They are assembly, so that no compiler or flag changes them.
#pragma once

#include "base/compiler.h"

#define STREAMS 3
#define STREAM_STEP 256 // a stream's length is a multiple of this

struct compute_kernel {
    void (*run)(uint64_t rounds);
    unsigned flops; // of a round, in double precision
};

// One pass over STREAMS arrays of `length` bytes, `distance` apart.
typedef void stream_kernel(uint8_t *first, size_t length, size_t distance);

struct kernels {
    struct compute_kernel vector, scalar;
    stream_kernel *streams[2]; // the first only reads; the second writes one of the arrays
};

// With the widest vectors that the CPU has. NULL if it is not x86-64.
const struct kernels *kernels_choose(void);
