#include "heap/objects.h"

#include <dlfcn.h>
#include <link.h>

#include "heap/watchlist.h"

// musl has neither, and its loader ends a program whose preloaded library lacks a symbol.
#pragma weak _dl_find_object
#pragma weak _r_debug

atomic_uint objects_generation;

static struct cfi_section rest_of(const struct object *object, uint64_t address)
{
    size_t size = object_contains(object, address) ? object->end - address : 0;
    return (struct cfi_section){{(const uint8_t *)address, size}, address};
}

struct object object_at(uint64_t address)
{
    struct dl_find_object found;
    if (!_dl_find_object || _dl_find_object((void *)address, &found) != 0)
        return (struct object){0};
    struct object object = {(uint64_t)found.dlfo_map_start, (uint64_t)found.dlfo_map_end,
                            .link_map = found.dlfo_link_map};
    // Where there are gaps between a program's segments, each is reported by itself.
    struct object tables = object;
    uint64_t header = (uint64_t)found.dlfo_eh_frame;
    if (!object_contains(&tables, header) && _dl_find_object((void *)header, &found) == 0)
        tables = (struct object){(uint64_t)found.dlfo_map_start, (uint64_t)found.dlfo_map_end};
    object.cfi.header = rest_of(&tables, header);
    object.cfi.frames = rest_of(&tables, cfi_frames_address(object.cfi.header));
    return object;
}

// Another thread may rely on the mark only once the mappings are written.
void object_announce(const struct object *object, struct journal *journal)
{
    if (!object->link_map || watchlist_has(object->link_map, WATCHED_OBJECT))
        return;
    journal_write_maps(journal);
    watchlist_add(object->link_map, WATCHED_OBJECT);
}

void objects_mark_announced(void)
{
    for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next)
        watchlist_add(map, WATCHED_OBJECT);
}
