#include "base/memory.h"

#include <stdio.h>
#include <string.h>

static void *checked(void *memory)
{
    if (memory)
        return memory;
    fputs("sonde: out of memory\n", stderr);
    _exit(125);
}

void *memory_allocate(size_t count, size_t size)
{
    return checked(calloc(MAX(count, 1), size));
}

void *memory_resize(void *memory, size_t count, size_t size)
{
    return checked(reallocarray(memory, MAX(count, 1), size));
}

char *string_copy(const char *string)
{
    return checked(strdup(string));
}

char *string_vformat(const char *format, va_list arguments)
{
    char *string;
    return checked(vasprintf(&string, format, arguments) < 0 ? NULL : string);
}

char *string_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *string = string_vformat(format, arguments);
    va_end(arguments);
    return string;
}
