// Decodes a block, and finds which registers and flags are dead in it.
#pragma once

#include "translate/emit.h"
#include "translate/regions.h"

#define REQUEST_SIZE 19

// How an instruction passes control on.
enum flow {
    FLOW_ON,
    FLOW_TRAP,
    FLOW_JUMP,
    FLOW_BRANCH,
    FLOW_CALL,
    FLOW_RETURN,
    FLOW_TRANSACTION,
    FLOW_SYSTEM_CALL,
    FLOW_REQUEST, // the last of the five instructions that valgrind.h makes of one
    FLOW_UNSUPPORTED,
};

// Fills the translation's instructions. With none, it returns the signal that running there gives.
int read_block(struct translation *translation, const struct region *region, uint64_t address);
enum flow flow_of(const struct instruction *instruction);
// NO_GPR if it is no part of one.
enum gpr gpr_of(ZydisRegister reg);

static inline uint64_t address_after(const struct instruction *instruction)
{
    return instruction->address + instruction->decoded.length;
}

// Of a jump or call whose operand is an immediate.
static inline uint64_t direct_target(const struct instruction *instruction)
{
    return address_after(instruction) + instruction->operands[0].imm.value.s;
}
