#include "translate/memory.h"

#include <sys/mman.h>

#include "system_call.h"
#include "translate/switch.h"

static _Atomic uint64_t arena_used, pages_used;

static void *map_pages(uint64_t address, size_t size)
{
    if (address + size > ENGINE_END ||
        system_call(SYS_mmap, address, size, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1) < 0)
        fail("the translator could not get ", DECIMAL(size / KIB),
             " kB of address space; see `ulimit -v`");
    return (void *)address;
}

// Its first call comes before there is a second thread.
void *memory_take(size_t size)
{
    uint64_t offset = atomic_fetch_add(&arena_used, ROUND_UP(size, 8));
    if (!offset)
        map_pages(ARENA_ADDRESS, ARENA_SIZE);
    if (offset + size > ARENA_SIZE)
        fail("the translator ran out of memory");
    return (void *)(ARENA_ADDRESS + offset);
}

// The page after each piece stays unmapped.
void *pages_take(size_t size)
{
    size = ROUND_UP(size, PAGE);
    return map_pages(PAGES_ADDRESS + atomic_fetch_add(&pages_used, size + PAGE), size);
}

void *pages_take_filled(size_t size)
{
    void *pages = pages_take(size);
    system_call(SYS_madvise, pages, size, MADV_POPULATE_WRITE);
    return pages;
}

void pages_free(void *pages, size_t size)
{
    if (pages)
        system_call(SYS_munmap, pages, size);
}

bool guest_read(void *to, uint64_t from, size_t size)
{
    return copy_or_fail(to, (const void *)from, size);
}

bool guest_write(uint64_t to, const void *from, size_t size)
{
    return copy_or_fail((void *)to, from, size);
}

long guest_read_string(char *to, uint64_t from, size_t capacity)
{
    for (size_t at = 0; at < capacity;) {
        size_t size = MIN(capacity - at, 64 - (from + at) % 64);
        if (!guest_read(to + at, from + at, size))
            return -EFAULT;
        for (; size; size--)
            if (!to[at++])
                return 0;
    }
    return -ENAMETOOLONG;
}
