// Bytes or text built up in memory.
#pragma once

#include "base/vector.h"

struct buffer {
    VECTOR_FIELDS(uint8_t);
};

void buffer_deinit(struct buffer *buffer);
void buffer_format(struct buffer *buffer, const char *format, ...) PRINTF(2);
void buffer_vformat(struct buffer *buffer, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));
void buffer_add_decimal(struct buffer *buffer, int64_t value);
// The contents with a NUL after them, valid until the buffer next changes.
const char *buffer_string(struct buffer *buffer);

static inline struct bytes buffer_bytes(const struct buffer *buffer)
{
    return (struct bytes){buffer->items, buffer->count};
}

static inline void buffer_add(struct buffer *buffer, const void *data, size_t size)
{
    if (!size)
        return;
    vector_reserve(buffer, size);
    memcpy(buffer->items + buffer->count, data, size);
    buffer->count += size;
}

static inline void buffer_add_byte(struct buffer *buffer, uint8_t byte)
{
    vector_push(buffer, byte);
}

static inline void buffer_add_string(struct buffer *buffer, const char *string)
{
    buffer_add(buffer, string, strlen(string));
}

#define LEB128_MAX_SIZE 10

// These two return the end of what they wrote.
static inline uint8_t *put_uleb(uint8_t *at, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *at++ = value | 0x80;
    *at++ = value;
    return at;
}

static inline uint8_t *put_sleb(uint8_t *at, int64_t value)
{
    for (; value < -0x40 || value >= 0x40; value >>= 7)
        *at++ = (value & 0x7f) | 0x80;
    *at++ = value & 0x7f;
    return at;
}

static inline void buffer_add_uleb(struct buffer *buffer, uint64_t value)
{
    vector_reserve(buffer, LEB128_MAX_SIZE);
    buffer->count = put_uleb(buffer->items + buffer->count, value) - buffer->items;
}

static inline void buffer_add_sleb(struct buffer *buffer, int64_t value)
{
    vector_reserve(buffer, LEB128_MAX_SIZE);
    buffer->count = put_sleb(buffer->items + buffer->count, value) - buffer->items;
}
