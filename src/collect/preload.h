// Gets one of sonde's libraries into a program that it starts, and shares memory with it.
// The other end is runtime/preload.
#pragma once

#include "base/error.h"
#include "base/vector.h"
#include "wire/segment.h"

// Finds it under lib/sonde, relative to the executable. The caller frees `*path`.
MUST_USE struct error *preload_locate(const char *name, char **path);
// The same, for LD_PRELOAD, which cannot hold every path.
MUST_USE struct error *preload_find(const char *name, char **path);

// Why the loader will not put a library into this program, such as "is linked statically", or NULL.
const char *preload_obstacle(const char *program);

struct preload_options {
    const char *library, *variable;
    size_t size;              // of the shared memory, which starts with a `struct shared_segment`
    bool goes_first;          // in LD_PRELOAD
    char *const *environment; // to add to, or NULL for sonde's own
};

struct preload {
    struct shared_segment *segment;
    VECTOR(char *) environment; // for target_hold(): sonde's own, with the library and the variable
};

// Fills a zeroed one. The thread that calls it must be the one that calls deinit.
MUST_USE struct error *preload_init(struct preload *preload, struct preload_options options);
// Only the memory, for code that gets into the program in another way.
MUST_USE struct error *preload_share(struct preload *preload, size_t size, int *id);
void preload_deinit(struct preload *preload);
