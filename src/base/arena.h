// Many small allocations that never move and are released together.
#pragma once

#include "base/compiler.h"

struct arena {
    struct arena_slab *slabs;
    char *free;
    size_t room;
};

void arena_deinit(struct arena *arena);
// Aligned for pointers and 64-bit numbers; not zeroed.
void *arena_allocate(struct arena *arena, size_t size);
// A copy with a NUL added.
char *arena_copy_text(struct arena *arena, const char *text, size_t length);
