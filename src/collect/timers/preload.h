// Gets one of sonde's libraries into a program that it starts.
#pragma once

#include "base/error.h"
#include "base/vector.h"

// Finds it under lib/sonde, relative to the executable. The caller frees `*path`.
MUST_USE struct error *preload_find(const char *name, char **path);

// Why the loader will not put a library into this program, such as "is linked statically", or NULL.
const char *preload_obstacle(const char *program);

// It ends with NULL.
struct environment {
    VECTOR_FIELDS(char *);
};

// sonde's own, with the library after those in LD_PRELOAD, and with one more variable.
void environment_init(struct environment *environment, const char *library, const char *variable,
                      const char *value);
void environment_deinit(struct environment *environment);
