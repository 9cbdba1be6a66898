// DWARF expressions, as far as call frame information may use them.
#pragma once

#include "unwind/cpu.h"
#include "unwind/stack_memory.h"

// `initial`, unless it is NULL, is on the stack at the start. False if the expression needs
// something unknown, is damaged or runs on and on.
bool expression_evaluate(struct bytes expression, const struct registers *registers,
                         const struct stack_memory *memory, const uint64_t *initial,
                         uint64_t *result);
