// The one way to read foreign bytes. Safe for code inside the target.
//
// Reading past the end yields zeros and sets `failed` for good, so a parser reads a whole record
// and checks once. Numbers are little-endian, like every CPU that sonde runs on.
#pragma once

#include <string.h>

#include "base/compiler.h"

struct cursor {
    const uint8_t *at, *end;
    bool failed;
};

static inline struct cursor cursor_over(struct bytes bytes)
{
    return (struct cursor){bytes.data, bytes.size ? bytes.data + bytes.size : bytes.data, false};
}

static inline size_t cursor_left(const struct cursor *cursor)
{
    return cursor->end - cursor->at;
}

static inline void cursor_fail(struct cursor *cursor)
{
    cursor->at = cursor->end;
    cursor->failed = true;
}

// The next `size` bytes, or none.
static inline struct bytes cursor_bytes(struct cursor *cursor, uint64_t size)
{
    if (UNLIKELY(size > cursor_left(cursor))) {
        cursor_fail(cursor);
        size = 0;
    }
    struct bytes bytes = {cursor->at, size};
    if (size)
        cursor->at += size;
    return bytes;
}

static inline void cursor_skip(struct cursor *cursor, uint64_t size)
{
    cursor_bytes(cursor, size);
}

// A cursor over the next `size` bytes, which this one passes.
static inline struct cursor cursor_split(struct cursor *cursor, uint64_t size)
{
    struct cursor part = cursor_over(cursor_bytes(cursor, size));
    part.failed = cursor->failed;
    return part;
}

static inline struct cursor cursor_at(struct bytes bytes, uint64_t offset)
{
    struct cursor cursor = cursor_over(bytes);
    cursor_skip(&cursor, offset);
    return cursor;
}

static inline void cursor_copy(struct cursor *cursor, void *into, size_t size)
{
    if (LIKELY(size <= cursor_left(cursor))) {
        memcpy(into, cursor->at, size);
        cursor->at += size;
    } else {
        memset(into, 0, size);
        cursor_fail(cursor);
    }
}

#define DEFINE_CURSOR_READ(bits)                                                                   \
    static inline uint##bits##_t cursor_u##bits(struct cursor *cursor)                             \
    {                                                                                              \
        uint##bits##_t value;                                                                      \
        cursor_copy(cursor, &value, sizeof value);                                                 \
        return value;                                                                              \
    }
DEFINE_CURSOR_READ(8)
DEFINE_CURSOR_READ(16)
DEFINE_CURSOR_READ(32)
DEFINE_CURSOR_READ(64)

static inline uint64_t cursor_leb128(struct cursor *cursor, bool is_signed)
{
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 64 && cursor->at != cursor->end; shift += 7) {
        uint8_t byte = *cursor->at++;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (LIKELY(byte < 0x80))
            return is_signed && (byte & 0x40) && shift < 57 ? value | ~0ULL << (shift + 7) : value;
    }
    cursor_fail(cursor);
    return 0;
}

static inline uint64_t cursor_uleb(struct cursor *cursor)
{
    return cursor_leb128(cursor, false);
}

static inline int64_t cursor_sleb(struct cursor *cursor)
{
    return (int64_t)cursor_leb128(cursor, true);
}

// A string that ends in NUL, or "".
static inline const char *cursor_string(struct cursor *cursor)
{
    const uint8_t *start = cursor->at;
    const uint8_t *nul = cursor_left(cursor) ? memchr(start, 0, cursor_left(cursor)) : NULL;
    if (!nul) {
        cursor_fail(cursor);
        return "";
    }
    cursor->at = nul + 1;
    return (const char *)start;
}
