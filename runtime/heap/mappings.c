// The functions that map memory, for --mmap.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
#include <errno.h>
#include <stdarg.h>
#include <sys/mman.h>

#include "heap/allocator.h"
#include "interpose.h"
#include "system_call.h"

// Allocators map memory while they start, when dlsym() is not safe. So until this library's
// constructor has run, the calls go straight to the kernel.
static __typeof__(mmap) *real_mmap;
static __typeof__(munmap) *real_munmap;
static __typeof__(mremap) *real_mremap;

__attribute__((constructor)) static void find_real_functions(void)
{
    real_mmap = (__typeof__(real_mmap))symbol_behind("mmap");
    real_munmap = (__typeof__(real_munmap))symbol_behind("munmap");
    real_mremap = (__typeof__(real_mremap))symbol_behind("mremap");
}

#define REAL(name, ...)                                                                            \
    (real_##name ? (long)real_##name(__VA_ARGS__)                                                  \
                 : system_call_result(system_call(SYS_##name, __VA_ARGS__)))

#define IS_RECORDED() (hook_wants_mapping(__builtin_return_address(0)) && hook_enter())

static void *leave(long start, size_t size)
{
    if ((void *)start == MAP_FAILED)
        hook_leave();
    else
        hook_leave_mapped((void *)start, size);
    return (void *)start;
}

EXPORTED void *mmap(void *hint, size_t size, int protection, int flags, int fd, off_t offset)
{
    bool is_recorded = IS_RECORDED();
    long start = REAL(mmap, hint, size, protection, flags, fd, offset);
    return is_recorded ? leave(start, size) : (void *)start;
}

EXPORTED __typeof__(mmap) mmap64 __attribute__((alias("mmap")));

EXPORTED int munmap(void *start, size_t size)
{
    if (IS_RECORDED()) {
        hook_note_unmap(start, size);
        hook_leave();
    }
    return (int)REAL(munmap, start, size);
}

EXPORTED void *mremap(void *start, size_t size, size_t new_size, int flags, ...)
{
    va_list rest;
    va_start(rest, flags);
    void *wanted = flags & MREMAP_FIXED ? va_arg(rest, void *) : NULL;
    va_end(rest);
    if (!IS_RECORDED())
        return (void *)REAL(mremap, start, size, new_size, flags, wanted);
    bool gives_up = size && !(flags & MREMAP_DONTUNMAP);
    if (gives_up)
        hook_note_unmap(start, size);
    long moved = REAL(mremap, start, size, new_size, flags, wanted);
    if (gives_up && (void *)moved == MAP_FAILED)
        hook_note_failed_free(NULL);
    return leave(moved, new_size);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
