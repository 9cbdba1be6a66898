// What the call frame information says for one address: where the caller's registers are.
// The CFA (canonical frame address) is the stack pointer as it was before the call.
#pragma once

#include "unwind/cfi.h"
#include "unwind/cpu.h"

enum cfi_recovery {
    CFI_UNCHANGED,
    CFI_LOST,
    CFI_AT_OFFSET,     // saved at CFA + offset
    CFI_IS_OFFSET,     // it is CFA + offset
    CFI_IN_REGISTER,   // it is that register + offset
    CFI_AT_EXPRESSION, // saved where the expression says
    CFI_IS_EXPRESSION,
};

struct cfi_cell {
    uint8_t recovery;
    uint8_t source_register;
    uint32_t expression_size;
    union {
        int64_t offset;
        const uint8_t *expression;
    };
};

struct cfi_row {
    struct cfi_cell cfa; // CFI_IN_REGISTER or CFI_IS_EXPRESSION
    struct cfi_cell registers[REGISTER_COUNT];
    bool is_signal_frame;
};

// False if no entry covers the ELF address, or if the entry makes no sense.
bool cfi_find_row(const struct cfi *cfi, uint64_t address, struct cfi_row *row);
