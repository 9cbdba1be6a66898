// The x86-64 decoder, loaded on first use. For one thread at a time until it is loaded.
#pragma once

#include <Zydis/Zydis.h>

#include "base/library.h"

#define ZYDIS_FUNCTIONS(X)                                                                         \
    X(ZydisDecoderInit)                                                                            \
    X(ZydisDecoderDecodeFull)                                                                      \
    X(ZydisFormatterInit)                                                                          \
    X(ZydisFormatterSetProperty)                                                                   \
    X(ZydisFormatterFormatInstruction)                                                             \
    X(ZydisMnemonicGetString)                                                                      \
    X(ZydisRegisterGetLargestEnclosing)

extern struct zydis_functions {
    ZYDIS_FUNCTIONS(LIBRARY_POINTER_)
} zydis;

// Cheap after the first success.
MUST_USE struct error *zydis_load(void);

// The instruction at the start of the code. `operands` has room for ZYDIS_MAX_OPERAND_COUNT.
bool zydis_decode(struct bytes code, ZydisDecodedInstruction *instruction,
                  ZydisDecodedOperand *operands);
