// Machine code as text. It needs zydis_load().
#pragma once

#include "base/buffer.h"

enum assembly_syntax {
    SYNTAX_ATT,
    SYNTAX_INTEL,
};

enum transfer {
    TRANSFER_NONE,
    TRANSFER_JUMP,
    TRANSFER_CALL,
};

struct disassembled {
    uint32_t size;
    enum transfer transfer;
    uint64_t target; // of a direct jump or call, else 0
    char text[256];
};

// The x86-64 instruction at the start of `code`, which is not empty and lies at `address`.
// A byte that starts no instruction is given as `(bad)`.
void disassemble(struct bytes code, uint64_t address, enum assembly_syntax syntax,
                 struct disassembled *instruction);
