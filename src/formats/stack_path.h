// Makes stacks of frames that are listed innermost first. Each stack tends to have the outer frames
// of the one before, and those are not looked up again.
#pragma once

#include "profile/profile.h"

struct stack_step {
    frame_id frame;
    stack_id stack;
};

struct stack_path {
    VECTOR(frame_id) frames;            // for the caller to fill
    VECTOR(struct stack_step) previous; // outermost first
};

void stack_path_deinit(struct stack_path *path);
// Empties `frames`.
MUST_USE struct error *stack_path_finish(struct stack_path *path, struct profile *profile,
                                         stack_id *stack);
