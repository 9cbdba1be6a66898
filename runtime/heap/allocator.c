#include "heap/allocator.h"

#include <dlfcn.h>
#include <link.h>

#include "heap/objects.h"
#include "heap/operators.h"

// musl lacks it: see objects.c.
#pragma weak dladdr1

static void *refuse_malloc(size_t size)
{
    return NULL;
}

static void *refuse_calloc(size_t count, size_t size)
{
    return NULL;
}

static void *refuse_realloc(void *block, size_t size)
{
    return NULL;
}

static void ignore_free(void *block)
{
}

struct allocator real = {refuse_malloc, refuse_calloc, refuse_realloc, ignore_free};

// A failed look-up leaves a message, which the first dlerror() gives and the second frees.
void *symbol_behind(const char *name)
{
    void *symbol = dlsym(RTLD_NEXT, name);
    while (!symbol && dlerror())
        continue;
    return symbol;
}

#define FIND(name) (real.name = (__typeof__(real.name))symbol_behind(#name))

void allocator_find(void)
{
    FIND(free);
    FIND(malloc);
    FIND(calloc);
    FIND(realloc);
    FIND(posix_memalign);
    FIND(aligned_alloc);
    FIND(memalign);
    FIND(valloc);
    FIND(pvalloc);
    if (FIND(mallocx)) {
        FIND(rallocx);
        FIND(xallocx);
        FIND(dallocx);
    }
    operators_find();
}

// A program at a fixed address that takes a function's address has an undefined symbol for it,
// whose value is its own stub.
bool symbol_is_ours(const char *name)
{
    void *first = dlsym(RTLD_DEFAULT, name);
    struct object ours = object_at((uint64_t)symbol_is_ours);
    Dl_info found;
    const Elf64_Sym *symbol = NULL;
    return object_contains(&ours, (uint64_t)first) ||
           (dladdr1 && dladdr1(first, &found, (void **)&symbol, RTLD_DL_SYMENT) && symbol &&
            symbol->st_shndx == SHN_UNDEF);
}

bool allocator_is_hooked(void)
{
    return symbol_is_ours("malloc");
}
