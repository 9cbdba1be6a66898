// Keeps the runtime in the environment of the programs that this one starts or, once it has
// withdrawn, keeps it idle there.
#pragma once

#include <alloca.h>
#include <stddef.h>

// At the start, with the value of the runtime's variable.
void environment_remember(const char *address);

// The environment itself or, if it lacks something, a copy on the caller's stack. So it is safe
// after vfork().
#define ENVIRONMENT_COMPLETED(environment)                                                         \
    ({                                                                                             \
        size_t size_ = environment_room_needed(environment);                                       \
        size_ ? environment_complete(environment, alloca(size_)) : (environment);                  \
    })

// 0 if the environment is to stay as it is.
size_t environment_room_needed(char *const *environment);
char *const *environment_complete(char *const *environment, void *room);
