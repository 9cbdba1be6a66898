// A script, its probes and its checked form all live in one arena, until tracing is over.
#pragma once

#include "base/arena.h"
#include "base/buffer.h"

// A copy of a value, as in `KEEP(arena, (struct type){TYPE_VOID})`.
#define KEEP(arena, ...)                                                                           \
    ({                                                                                             \
        __auto_type kept_ = __VA_ARGS__;                                                           \
        (__typeof__(kept_) *)keep_bytes(arena, &kept_, sizeof kept_);                              \
    })
#define KEEP_ITEMS(arena, vector)                                                                  \
    keep_bytes(arena, (vector)->items, (vector)->count * sizeof *(vector)->items)

void *keep_bytes(struct arena *arena, const void *bytes, size_t size);
char *keep_format(struct arena *arena, const char *format, ...) PRINTF(2);

static inline bool is_same(const char *a, const char *b)
{
    return strcmp(a, b) == 0;
}

static inline uint32_t round_to_words(size_t size)
{
    return (size + 7) & ~(size_t)7;
}
