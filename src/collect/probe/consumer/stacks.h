// Stacks and symbols, through the machine that recordings use, and as DTrace spells them.
#pragma once

#include "collect/probe/plan.h"
#include "collect/probe/wire.h"
#include "profile/profile.h"

struct user_moment {
    pid_t pid, tid;
    uint64_t time;
    const struct user_registers *registers; // NULL without ustack()
    struct bytes stack;
};

struct stacks;

// Processes are followed only if the plan needs that. `target` may be 0. Only stacks that are
// saved get lines and inlined calls.
MUST_USE struct error *stacks_create(const struct plan *plan, pid_t target, bool is_saved,
                                     struct stacks **stacks);
void stacks_destroy(struct stacks *stacks);
// The stacks' IDs are this profile's. Use it under its lock.
struct profile *stacks_profile(struct stacks *stacks);
bool stacks_follow_processes(const struct stacks *stacks);

// Around the reading of the records that were there at `time`.
void stacks_begin_round(struct stacks *stacks);
void stacks_end_round(struct stacks *stacks, uint64_t time);
// Returns when every frame has its name.
void stacks_finish(struct stacks *stacks);

stack_id stacks_of_user(struct stacks *stacks, const struct user_moment *moment, size_t most);
// The chain ends at its first zero.
stack_id stacks_of_kernel(struct stacks *stacks, struct bytes chain);
// "module`function"; for the kernel if there is no moment. It lasts as long as `stacks`.
const char *stacks_name(struct stacks *stacks, const struct user_moment *moment, uint64_t address);
// A line for each frame, innermost first.
void stacks_print(struct stacks *stacks, stack_id stack, unsigned indent, struct buffer *into);
