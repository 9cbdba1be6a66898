// The frames of one stack, gathered from a text that lists the innermost first.
#pragma once

#include "profile/profile.h"

struct stack_path {
    VECTOR(frame_id) frames; // for the caller to fill, innermost first
};

void stack_path_deinit(struct stack_path *path);
// The stack of `frames`, which it empties.
MUST_USE struct error *stack_path_finish(struct stack_path *path, struct profile *profile,
                                         stack_id *stack);

MUST_USE struct error *stack_path_too_deep(void);
