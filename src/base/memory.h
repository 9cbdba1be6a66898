// Allocation that does not fail: with no memory left, sonde says so and exits with 125.
// A size that comes from a file must be checked against that file before it gets here.
#pragma once

#include <stdarg.h>

#include "base/cleanup.h"
#include "base/compiler.h"

#define NEW(type) ((type *)memory_allocate(1, sizeof(type)))
#define NEW_ARRAY(type, count) ((type *)memory_allocate(count, sizeof(type)))

// Zeroed, and never NULL.
void *memory_allocate(size_t count, size_t size) __attribute__((returns_nonnull));
void *memory_resize(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));

char *string_copy(const char *string) __attribute__((returns_nonnull));
char *string_format(const char *format, ...) PRINTF(1) __attribute__((returns_nonnull));
char *string_vformat(const char *format, va_list arguments)
    __attribute__((format(printf, 1, 0), returns_nonnull));
