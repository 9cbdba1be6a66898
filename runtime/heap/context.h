// What a thread records with. When the thread has ended, a later one takes it over, stream and
// caches and all. The child of a fork finds all contexts zeroed, however it was forked.
#pragma once

#include "heap/picker.h"
#include "heap/tracer.h"

struct context {
    struct journal journal;
    struct picker picker;
    atomic_int tid;
    struct context *next;
    struct tracer tracer;
};

static inline bool context_is_usable(const struct context *context)
{
    return context && context->journal.chunk;
}

// Once in each program. False if the kernel cannot zero memory at a fork.
bool contexts_prepare(void);
// In the child of a fork, before a vfork() could give a wrong idea of its PID.
void contexts_follow_fork(void);
// For the calling thread. NULL if there is no room for it.
struct context *context_acquire(struct heap_memory *memory);
