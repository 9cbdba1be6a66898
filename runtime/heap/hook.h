// What every function that stands in for one of the allocator's does around the real call.
//
// Sampling counts bytes down to the next one that is picked. A block counts as one byte more than
// its size, so that empty ones are picked too. To record everything, the count stays at 0.
#pragma once

#include "heap/watchlist.h"

#define HIDDEN __attribute__((visibility("hidden")))

extern HIDDEN __thread uint64_t hook_countdown;
extern HIDDEN bool hook_sees_every_free;

// True if the allocation is not to be recorded; it is then counted.
static inline bool hook_skips_allocation(size_t size)
{
    if (UNLIKELY(hook_countdown <= size))
        return false;
    hook_countdown -= size + 1;
    return true;
}

static inline bool hook_skips_free(const void *block)
{
    return LIKELY(!hook_sees_every_free && !watchlist_may_have(block));
}

// Starts the runtime if need be. False if nothing may be recorded: no recorder listens, or the
// thread is inside a hook already. If it is true, one of the next three must follow.
bool hook_enter(void);
void hook_leave(void);
// The block may be NULL, and is returned.
void *hook_leave_allocated(void *block, size_t size);
void hook_leave_mapped(void *start, size_t size);

// Between entering and leaving, and before the real call. True if it was recorded.
bool hook_note_free(const void *block);
// Takes the last free back or, with NULL, the last unmapping.
void hook_note_failed_free(const void *block);
void hook_note_unmap(const void *start, size_t size);

// All of the above, for a block that is about to be freed.
void hook_free(const void *block);
// Whether a mapping that is made from there is to be recorded: the allocator's own are not.
bool hook_wants_mapping(const void *caller);

// These give what the real call gives.
#define HOOK_ALLOCATE(size, call)                                                                  \
    (hook_skips_allocation(size) || !hook_enter() ? (call) : hook_leave_allocated(call, size))

#define HOOK_REALLOCATE(block, size, call)                                                         \
    ((hook_skips_free(block) && hook_skips_allocation(size)) || !hook_enter() ? (call) : ({        \
        bool was_recorded_ = hook_note_free(block);                                                \
        void *moved_ = (call);                                                                     \
        if (!moved_ && (size) && was_recorded_)                                                    \
            hook_note_failed_free(block);                                                          \
        hook_leave_allocated(moved_, size);                                                        \
    }))

#define HOOK_FREE(block, call)                                                                     \
    do {                                                                                           \
        if (!hook_skips_free(block))                                                               \
            hook_free(block);                                                                      \
        (call);                                                                                    \
    } while (0)
