// The allocator's C functions.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
#include <errno.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

#include "heap/allocator.h"
#include "interpose.h"

// In jemalloc's flags.
#define ALIGNMENT_BITS 0x3f
#define ZEROED 0x40

EXPORTED void *malloc(size_t size)
{
    return HOOK_ALLOCATE(size, real.malloc(size));
}

// A product that overflows is never recorded, since the call fails.
EXPORTED void *calloc(size_t count, size_t size)
{
    return HOOK_ALLOCATE(count * size, real.calloc(count, size));
}

EXPORTED void *realloc(void *block, size_t size)
{
    return HOOK_REALLOCATE(block, size, real.realloc(block, size));
}

EXPORTED void *reallocarray(void *block, size_t count, size_t size)
{
    size_t product;
    if (!__builtin_mul_overflow(count, size, &product))
        return realloc(block, product);
    errno = ENOMEM;
    return NULL;
}

EXPORTED void free(void *block)
{
    HOOK_FREE(block, real.free(block));
}

EXPORTED void free_sized(void *block, size_t size)
{
    free(block);
}

EXPORTED void free_aligned_sized(void *block, size_t alignment, size_t size)
{
    free(block);
}

EXPORTED int posix_memalign(void **block, size_t alignment, size_t size)
{
    if (hook_skips_allocation(size) || !hook_enter())
        return real.posix_memalign(block, alignment, size);
    int failure = real.posix_memalign(block, alignment, size);
    hook_leave_allocated(failure ? NULL : *block, size);
    return failure;
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size)
{
    return HOOK_ALLOCATE(size, real.aligned_alloc(alignment, size));
}

EXPORTED void *memalign(size_t alignment, size_t size)
{
    return HOOK_ALLOCATE(size, real.memalign(alignment, size));
}

EXPORTED void *valloc(size_t size)
{
    return HOOK_ALLOCATE(size, real.valloc(size));
}

EXPORTED void *pvalloc(size_t size)
{
    return HOOK_ALLOCATE(size, real.pvalloc(size));
}

// jemalloc's own functions share their blocks with the standard ones. Some libraries call them
// wherever they are defined, so they must work over any allocator.

static void *allocate_with_flags(size_t size, int flags)
{
    if (real.mallocx)
        return real.mallocx(size, flags);
    void *block = real.memalign((size_t)1 << (flags & ALIGNMENT_BITS), size);
    return block && flags & ZEROED ? memset(block, 0, malloc_usable_size(block)) : block;
}

static void *reallocate_with_flags(void *block, size_t size, int flags)
{
    if (real.rallocx)
        return real.rallocx(block, size, flags);
    void *moved = allocate_with_flags(size, flags);
    if (moved) {
        memcpy(moved, block, MIN(size, malloc_usable_size(block)));
        real.free(block);
    }
    return moved;
}

EXPORTED void *mallocx(size_t size, int flags)
{
    return HOOK_ALLOCATE(size, allocate_with_flags(size, flags));
}

EXPORTED void *rallocx(void *block, size_t size, int flags)
{
    return HOOK_REALLOCATE(block, size, reallocate_with_flags(block, size, flags));
}

// The block stays where it is, so no other thread can get its address meanwhile.
EXPORTED size_t xallocx(void *block, size_t size, size_t extra, int flags)
{
    if (!real.xallocx)
        return malloc_usable_size(block);
    size_t usable = real.xallocx(block, size, extra, flags);
    if (usable >= size && hook_enter()) {
        hook_note_free(block);
        hook_leave_allocated(block, MIN(usable, size + extra));
    }
    return usable;
}

EXPORTED void dallocx(void *block, int flags)
{
    HOOK_FREE(block, real.dallocx ? real.dallocx(block, flags) : real.free(block));
}

EXPORTED void sdallocx(void *block, size_t size, int flags)
{
    dallocx(block, flags);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
