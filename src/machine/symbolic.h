// Runs x86-64 instructions on symbolic values, as far as they bear on the stack.
#pragma once

#include "machine/derive.h"

enum value_kind {
    VALUE_UNKNOWN,
    VALUE_SUM,    // what `base` held at the start, plus `offset`
    VALUE_LOADED, // the word that was in memory at such a sum at the start
};

struct value {
    uint8_t kind;
    uint8_t base;
    int32_t offset;
};

#define MAX_STORES 16

struct symbolic_state {
    uint64_t pc;
    struct value registers[REGISTER_PC];
    struct {
        struct value address, value;
    } stores[MAX_STORES];
    size_t store_count;
    struct value pushed;    // last, if the stack pointer has not moved since
    bool pushed_from_table; // the last instruction was like the `push` of a PLT's resolver stub
};

enum flow {
    FLOW_ON,     // to the new `pc`
    FLOW_BRANCH, // to the new `pc` or to the branch's target
    FLOW_CALL,   // to the new `pc`, if the callee returns
    FLOW_RETURN, // the stack pointer is at the return address: a return, or a jump through a GOT
    FLOW_COMPUTED_JUMP,
    FLOW_LOST, // a trap or no instruction
};

// False where Zydis is missing.
bool symbolic_is_available(void);
void symbolic_init(struct symbolic_state *state, uint64_t pc);
enum flow symbolic_step(struct symbolic_state *state, struct code_reader reader,
                        uint64_t *branch_target);

static inline bool value_equals(struct value a, struct value b)
{
    return a.kind != VALUE_UNKNOWN && a.kind == b.kind && a.base == b.base && a.offset == b.offset;
}
