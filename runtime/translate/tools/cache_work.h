// What one run of an instruction does: its accesses to memory and its floating-point operations.
#pragma once

#include "translate/block.h"
#include "wire/accesses.h"

struct arithmetic {
    uint8_t lanes, flops_per_lane;
    bool is_single;
};

struct work {
    struct arithmetic arithmetic;
    // The accesses that are the same in every run. One that reads and writes is a read.
    unsigned access_count;
    struct steady_access {
        const ZydisDecodedOperand *operand;
        unsigned size;
        bool reads, writes;
    } accesses[2];

    bool varies; // the rest says how; the arithmetic is then in `shape`
    struct varying_shape shape;
    const ZydisDecodedOperand *memory; // or NULL
    unsigned element_size;
    ZydisRegister mask;
};

struct work work_of(const struct instruction *instruction);
enum block_ending ending_of(const struct instruction *instruction);
