// The calling thread's call tree, in the shared memory. A signal handler may change it at any
// moment; at worst that adds a path twice, and the recorder sums the two.
#pragma once

#include "calls/layout.h"
#include "calls/modules.h"

// Above every slot, and never equal to one.
#define SLOT_OF_THREAD UINT64_MAX
// Below every slot, since nothing tells whether such a function still runs.
#define SLOT_WITHOUT_HOOK 3

_Static_assert(offsetof(struct call_path, count) == PATH_COUNT &&
                   offsetof(struct call_path, slot) == PATH_SLOT &&
                   offsetof(struct call_path, hook) == PATH_HOOK &&
                   offsetof(struct call_path, caller) == PATH_CALLER &&
                   offsetof(struct call_path, callees) == PATH_CALLEES &&
                   offsetof(struct call_path, siblings) == PATH_SIBLINGS,
               "see layout.h");

// The path that was entered last, or one of its callers. It may have returned since.
extern _Thread_local struct call_path *volatile current_path;
// The root, once path_of_thread() has made it.
extern _Thread_local struct call_path *thread_path;

// Passes the paths that have ended if a function with this slot is running.
static inline struct call_path *path_at_or_above(struct call_path *path, uint64_t slot)
{
    while (path->slot < slot)
        path = path->caller;
    return path;
}

// The callee or NULL, and the link that leads to it or that would.
static inline struct call_path *path_seek(struct call_path *caller, uint64_t hook,
                                          struct call_path ***link)
{
    struct call_path *path = *(*link = &caller->callees);
    for (uint32_t bits = (uint32_t)hook >> HOOK_SHIFT; path && path->hook != hook; bits >>= 1)
        path = *(*link = &path->siblings[bits & 1]);
    return path;
}

static inline struct call_path *path_find(struct call_path *caller, uint64_t hook)
{
    return path_seek(caller, hook, &(struct call_path **){0});
}

// Of the function that calls this, or of a caller.
static inline struct call_path *path_running_now(void)
{
    return path_at_or_above(current_path, (uint64_t)__builtin_dwarf_cfa() - sizeof(void *));
}

static inline void path_count(struct call_path *path)
{
    // One instruction, so no signal can come in between.
    __asm__ volatile("incq %0" : "+m"(path->count));
}

static inline void path_enter(struct call_path *path, uint64_t slot)
{
    path->slot = slot;
    path_count(path);
    current_path = path;
}

struct callee {
    enum path_kind kind;
    uint64_t hook, function;
    const struct module *module;
    uint64_t address; // in the code that runs
};

// These add what is missing, and return NULL if there is no room. Only with `may_use_spare` do they
// go past the limit.
struct call_path *path_of_thread(struct call_board *board);
struct call_path *path_callee(struct call_board *board, struct call_path *caller,
                              const struct callee *callee, bool may_use_spare);

// Those of `model`'s frame, which may be of another thread, as callees of `caller`.
struct call_path *path_copy_frame(struct call_board *board, struct call_path *caller,
                                  const struct call_path *model, uint64_t slot);

// The outermost of those that share its frame: itself, unless it is inlined.
struct call_path *path_of_frame(const struct call_path *path);
// When an inlined call is entered that is open already, it was left with no exit hook.
struct call_path *path_without_abandoned(struct call_path *innermost, uint64_t hook);

uint32_t paths_count(void);
void paths_forget_stack(void);
// After a fork, the child's thread needs a tree of its own.
void paths_forget_thread(void);
// No call will find the paths of this module again.
void paths_retire(const struct module *module);
