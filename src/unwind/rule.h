// How to get from a frame to its caller, reduced to a few bytes that are worth caching.
#pragma once

#include "unwind/cfi_row.h"

enum rule_kind {
    RULE_NONE,      // nothing is known: the stack is cut here
    RULE_OUTERMOST, // the entry of a thread
    RULE_PLANTED,   // a function's start, put as a return address under a fiber's first frame
    // These three follow the offsets. They differ in how far the outcome can be trusted.
    RULE_DESCRIBED,     // by the unwind tables
    RULE_DERIVED,       // from the instructions that lead to the function's return
    RULE_FRAME_POINTER, // assumed
    RULE_INJECTED,      // as RULE_DESCRIBED, but a signal handler made up the call
    // The function changes stacks. The offsets lead on if it was on this one already; if not, it is
    // this stack's first frame.
    RULE_STACK_SWITCH,
    RULE_AFTER_CLONE,   // outermost in the new thread, and as RULE_DERIVED in the old one
    RULE_SIGNAL_RETURN, // the kernel saved every register
    RULE_EVALUATED,     // the tables say more than fits here, so they are read each time
};

#define SLOT_UNCHANGED 0
#define SLOT_LOST UINT8_MAX

// CFA = the base register + `cfa_offset`. The return address is the word below the CFA.
struct rule {
    int32_t cfa_offset;
    uint8_t kind;
    uint8_t base_register;
    uint8_t slots[PRESERVED_COUNT]; // for each preserved register: how many words below the CFA
};

static const struct rule frame_pointer_rule = {
    .kind = RULE_FRAME_POINTER,
    .base_register = REGISTER_FP,
    .cfa_offset = 2 * WORD_SIZE,
    .slots = {2, SLOT_LOST, SLOT_LOST, SLOT_LOST, SLOT_LOST, SLOT_LOST},
};

// RULE_NONE if the tables do not cover the ELF address.
struct rule rule_from_cfi(const struct cfi *cfi, uint64_t address);
