#include "collect/probe/storage.h"

void *keep_bytes(struct arena *arena, const void *bytes, size_t size)
{
    return size ? memcpy(arena_allocate(arena, size), bytes, size) : NULL;
}

char *keep_format(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = string_vformat(format, arguments);
    va_end(arguments);
    return arena_copy_text(arena, text, strlen(text));
}
