// The allocator behind this library: the C library's, or one such as jemalloc or tcmalloc.
#pragma once

#include "heap/hook.h"

extern HIDDEN struct allocator {
    void *(*malloc)(size_t size);
    void *(*calloc)(size_t count, size_t size);
    void *(*realloc)(void *block, size_t size);
    void (*free)(void *block);
    int (*posix_memalign)(void **block, size_t alignment, size_t size);
    void *(*aligned_alloc)(size_t alignment, size_t size);
    void *(*memalign)(size_t alignment, size_t size);
    void *(*valloc)(size_t size);
    void *(*pvalloc)(size_t size);
    // jemalloc's own; NULL with any other.
    void *(*mallocx)(size_t size, int flags);
    void *(*rallocx)(void *block, size_t size, int flags);
    size_t (*xallocx)(void *block, size_t size, size_t extra, int flags);
    void (*dallocx)(void *block, int flags);
} real;

// Until then, the first four fail or do nothing, which dlsym() puts up with.
void allocator_find(void);
// False if the program has a malloc() of its own, which no library can stand in for.
bool allocator_is_hooked(void);

// Whether the program's calls of a function that this library defines reach it.
bool symbol_is_ours(const char *name);
// The definition that this library hides, or NULL.
void *symbol_behind(const char *name);
