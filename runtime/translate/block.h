// A block is a run of the program's instructions that is entered at the top, and ends with the
// first one that may go elsewhere.
#pragma once

#include <Zydis/Zydis.h>

#include "wire/translate.h"

#define MAX_BLOCK_INSTRUCTIONS 64
#define MAX_BLOCK_MARKS 2048

typedef uint16_t register_set; // a bit for each `enum gpr`

struct instruction {
    uint64_t address;
    struct code_position position;
    unsigned index; // in its block
    const uint8_t *bytes;
    ZydisDecodedInstruction decoded;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT]; // with hidden ones, such as the stack
    register_set used;                                     // read or written
    register_set dead;   // their values before it will never be seen
    bool has_dead_flags; // likewise the six arithmetic flags
};

// From here on, the translated code belongs to this instruction. Signals are resolved by these.
struct mark {
    uint16_t code_offset, address_offset;
    register_set borrowed;
    uint8_t index;
    bool is_boundary; // exactly here, all registers are the program's and nothing is half done
};

// What stays of a translation.
struct block {
    uint64_t address;
    struct routine_record *routine;
    uint8_t *code;
    uint8_t *door; // the code of its first version, which jumps to the latest; links go there
    struct block *next_of_region;
    const struct weights_record *weights; // NULL if no tool gave it any
    struct code_position position;
    uint16_t code_size, mark_count;
    uint16_t counted_from; // the offset in its code from which its weights have been counted
    uint8_t instruction_count;
    bool is_stale;
    struct mark marks[];
};

// A block while it is translated.
struct translation {
    struct routine_record *routine;
    struct instruction instructions[MAX_BLOCK_INSTRUCTIONS];
    unsigned count;

    // The rest is the emitter's.
    uint8_t *start, *at;
    uint8_t *aside; // where the other of the two streams, hot and cold, goes on
    bool is_cold;
    const struct instruction *current; // NULL after the last
    register_set borrowed, spilled;
    bool has_borrowed_flags, has_saved_flags;
    uint8_t *counted_from;
    struct mark marks[MAX_BLOCK_MARKS];
    unsigned mark_count;
};
