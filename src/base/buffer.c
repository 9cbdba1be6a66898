#include "base/buffer.h"

#include <stdio.h>

void buffer_deinit(struct buffer *buffer)
{
    vector_deinit(buffer);
}

void buffer_vformat(struct buffer *buffer, const char *format, va_list arguments)
{
    for (size_t needed = 256;;) {
        vector_reserve(buffer, needed);
        size_t room = buffer->capacity - buffer->count;
        va_list copy;
        va_copy(copy, arguments);
        int length = vsnprintf((char *)buffer->items + buffer->count, room, format, copy);
        va_end(copy);
        needed = (size_t)MAX(length, 0) + 1;
        if (needed <= room) {
            buffer->count += needed - 1;
            return;
        }
    }
}

void buffer_format(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    buffer_vformat(buffer, format, arguments);
    va_end(arguments);
}

// Several times faster than printf, which matters in outputs of millions of lines.
void buffer_add_decimal(struct buffer *buffer, int64_t value)
{
    char digits[20];
    char *start = digits + sizeof digits;
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
    do
        *--start = (char)('0' + rest % 10);
    while (rest /= 10);
    if (value < 0)
        *--start = '-';
    buffer_add(buffer, start, digits + sizeof digits - start);
}

const char *buffer_string(struct buffer *buffer)
{
    vector_reserve(buffer, 1);
    buffer->items[buffer->count] = '\0';
    return (const char *)buffer->items;
}
