// Unwind rules worked out from the instructions themselves, for code whose tables are missing or
// wrong: hand-written assembly, some linkers' PLTs, start-up files, generated code.
//
// This follows the code with symbolic values and proves what the stack pointer does. Where it
// cannot, there is no rule. It needs Zydis, which it loads on first use.
#pragma once

#include "unwind/rule.h"

// Gives the code at an address, as far as it goes; empty where there is none.
struct code_reader {
    struct bytes (*read)(const void *source, uint64_t address);
    const void *source;
};

// Follows the code from `pc` to a return. RULE_NONE if no path to one can be followed.
struct rule derive_rule(struct code_reader reader, uint64_t pc, bool is_in_call);

// Follows the code from the nearest prologue before `pc`, for a function that never returns.
// RULE_NONE if no path leads from there to `pc`.
struct rule derive_rule_from_prologue(struct code_reader reader, uint64_t pc);

// As derive_rule(), for the stubs of runtimes, which keep no calling convention. An innermost one
// may end in a computed jump, as an interpreter's handlers do, and one that calls may have no
// frame. Neither holds for ordinary functions, so this is a last resort.
struct rule derive_stub_rule(struct code_reader reader, uint64_t pc, bool is_in_call);

// True if a path leads from `start` to `function`, and arrives with the stack pointer as it was.
bool derive_leads_to(struct code_reader reader, uint64_t start, uint64_t function);

// True if no path from `pc` to a return changes the register.
bool derive_keeps_register(struct code_reader reader, uint64_t pc, uint64_t number);

// How far the CFA lies above the stack pointer at `pc`, found from the function's start. False if
// that is not the same on every path, as with alloca().
bool derive_frame_size(struct code_reader reader, uint64_t start, uint64_t end, uint64_t pc,
                       int64_t *size);
