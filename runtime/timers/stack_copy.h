// Copies the stack that a signal interrupted, without ever touching memory that may not be there.
#pragma once

#include <ucontext.h>

#include "wire/timers.h"

// All memory from a stack pointer in this range up to its end can be read.
struct stack_range {
    uint64_t start, end;
};

struct stack_plan {
    struct stack_piece pieces[STACK_PIECES];
    bool is_readable[STACK_PIECES]; // for certain
};

struct stack_plan stack_copy_plan(const ucontext_t *context, struct stack_range own_stack);

static inline size_t stack_plan_size(const struct stack_plan *plan)
{
    return sizeof(struct sample_body) + plan->pieces[0].size + plan->pieces[1].size;
}

// Fills in as much of the body as `capacity` allows, and returns its size.
size_t stack_copy(const struct stack_plan *plan, const ucontext_t *context, int tid,
                  struct sample_body *body, size_t capacity);
