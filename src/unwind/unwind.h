// The one unwinder. It does no I/O and allocates nothing, so it also runs inside the target.
//
// The caller drives it, since the caller knows the address space and keeps the cache of rules:
//
//     struct walk walk = {registers, &memory};
//     do
//         rule = look up walk_address(&walk);
//     while (walk_step(&walk, &rule, cfi, elf_address) == STEP_TO_CALLER);
#pragma once

#include "unwind/rule.h"
#include "unwind/stack_memory.h"

struct walk {
    struct registers registers; // of the present frame
    const struct stack_memory *memory;
    // The PC is a return address. If not, it is the instruction that was about to run.
    bool is_in_call;
};

enum step {
    STEP_TO_CALLER,
    STEP_FINISHED,
    STEP_LACKS_MEMORY,   // the stack goes on beyond what can be read
    STEP_LACKS_REGISTER, // the rule's base register is not known
    STEP_STUCK,          // there is no rule, or it leads to nonsense
};

// An address inside the frame's present instruction. A return address itself may already belong
// to the next line or, after a call that never returns, to the next function.
static inline uint64_t walk_address(const struct walk *walk)
{
    return walk->registers.value[REGISTER_PC] - walk->is_in_call;
}

// Only RULE_EVALUATED needs `cfi` and the frame's ELF address. If the step fails, the walk stays
// at its frame.
enum step walk_step(struct walk *walk, const struct rule *rule, const struct cfi *cfi,
                    uint64_t elf_address);
