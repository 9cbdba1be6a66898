// Finishes stacks that reach beyond the kernel's copy, which is at most 64 KB and also stops at
// the first page that was never touched.
//
// The live stack is not the sampled one: by the time sonde reads it, the frames may have returned
// and others taken their place. So sonde first sets a hardware watchpoint on one slot in which a
// frame keeps its return address or a saved register, and then copies the stack from there up.
// If a later sample has a frame in that slot, and the slot has not been written, then no call has
// made that frame since. It has stood all along, and so have its callers: the copy is exact.
// Reading the stack also fills its untouched pages, so the kernel's later copies pass them.
#pragma once

#include "perf/replay.h"

struct deep_stacks {
    struct machine *machine;
    struct id_map threads;
    VECTOR(pid_t) wanting; // the threads whose watchpoint should move
    bool met_any;          // in this round
};

void deep_stacks_deinit(struct deep_stacks *stacks);
struct stack_extender deep_stacks_extender(struct deep_stacks *stacks);
// After a round of samples: prepares for the next ones. True if any thread had a deep stack.
bool deep_stacks_prepare(struct deep_stacks *stacks);
// At a thread's exit or exec.
void deep_stacks_forget(struct deep_stacks *stacks, pid_t tid);
