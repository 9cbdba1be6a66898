// The code for calls and returns. The program's stack holds its own return addresses, but real
// call and ret instructions run, so that the CPU still predicts returns. Flags are left alone.
#pragma once

#include "translate/emit.h"

// Pushes the current call's return address, and opens the call. It borrows RCX, and RAX or, if
// that is taken, RDX.
void emit_push_of_call(struct translation *translation);
// Moves the thread's path on to the routine at `target`, gives all back and jumps there.
void emit_step(struct translation *translation, struct routine_record *from,
               struct code_position site, uint64_t target, enum path_entry entry);
void emit_return(struct translation *translation);

// Whether a jump from this routine's code leaves it for another function.
bool is_tail_call(const struct routine_record *routine, uint64_t target);

static inline struct code_position site_of(const struct instruction *call)
{
    return (struct code_position){call->position.mapping,
                                  call->position.offset + call->decoded.length - 1};
}

// Adds one to a word, through a borrowed register and without the flags.
void emit_increment(struct translation *translation, struct place word, enum gpr scratch);
// Jumps if RCX is zero, however far, and without the flags. Returns the jump.
uint8_t *emit_jump_if_rcx_zero(struct translation *translation, const void *target);
