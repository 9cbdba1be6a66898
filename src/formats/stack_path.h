// Adds the stacks of a text to a profile, of which it must be the only source of stacks.
//
// The frames that are new to a stack become rows that follow one another, so most calls are found
// in the very next row. Only those where stacks part need an index, which then stays small.
#pragma once

#include "profile/profile.h"

struct stack_path {
    VECTOR(frame_id) frames; // for the caller to fill, innermost first
    struct hash_index forks;
};

void stack_path_deinit(struct stack_path *path);
// The stack of `frames`, which it empties.
MUST_USE struct error *stack_path_finish(struct stack_path *path, struct profile *profile,
                                         stack_id *stack);

// For a text that lists the outermost frame first: as profile_stack(), and what to say of too many.
stack_id stack_path_call(struct stack_path *path, struct profile *profile, stack_id caller,
                         frame_id frame);
MUST_USE struct error *stack_path_too_deep(void);
