#include "base/arena.h"

#include <string.h>

#include "base/memory.h"

#define SLAB_SIZE (64 * KIB)

struct arena_slab {
    struct arena_slab *next;
    char bytes[];
};

void arena_deinit(struct arena *arena)
{
    while (arena->slabs) {
        AUTO_FREE struct arena_slab *slab = arena->slabs;
        arena->slabs = slab->next;
    }
    *arena = (struct arena){0};
}

static char *add_slab(struct arena *arena, size_t size)
{
    struct arena_slab *slab = memory_resize(NULL, 1, sizeof *slab + size);
    slab->next = arena->slabs;
    arena->slabs = slab;
    return slab->bytes;
}

void *arena_allocate(struct arena *arena, size_t size)
{
    size = (size + 7) & ~(size_t)7;
    if (size > SLAB_SIZE / 4)
        return add_slab(arena, size);
    if (size >= arena->room) {
        arena->free = add_slab(arena, SLAB_SIZE);
        arena->room = SLAB_SIZE;
    }
    arena->room -= size;
    arena->free += size;
    return arena->free - size;
}

char *arena_copy_text(struct arena *arena, const char *text, size_t length)
{
    char *copy = arena_allocate(arena, length + 1);
    memcpy(copy, text, length);
    copy[length] = '\0';
    return copy;
}
