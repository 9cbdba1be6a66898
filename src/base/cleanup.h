// Scope-based clean-up, so that an early return leaks nothing.
//
// Lifetime vocabulary: `init`/`deinit` for storage that the caller owns, `create`/`destroy` for
// heap objects. A zeroed struct is a valid empty one, and `destroy` accepts NULL.
#pragma once

#include <stdlib.h>
#include <unistd.h>

// `CLEANUP(buffer_deinit) struct buffer text = {0};`
#define CLEANUP(deinit) __attribute__((cleanup(deinit)))

// `DEFINE_DESTROYER(error)` in a header allows `OWNED(error) *failure = ...;`.
#define DEFINE_DESTROYER(type)                                                                     \
    static inline void type##_destroy_at(struct type **object)                                     \
    {                                                                                              \
        type##_destroy(*object);                                                                   \
    }
#define OWNED(type) CLEANUP(type##_destroy_at) struct type

#define AUTO_FREE CLEANUP(free_at)
#define AUTO_CLOSE CLEANUP(close_at)

// Hand ownership out of a variable that is cleaned up.
#define TAKE(pointer)                                                                              \
    ({                                                                                             \
        __auto_type taken_ = (pointer);                                                            \
        (pointer) = NULL;                                                                          \
        taken_;                                                                                    \
    })

static inline int take_fd(int *fd)
{
    int taken = *fd;
    *fd = -1;
    return taken;
}

static inline void free_at(void *pointer)
{
    free(*(void **)pointer);
}

static inline void close_at(int *fd)
{
    if (*fd >= 0)
        close(take_fd(fd));
}
