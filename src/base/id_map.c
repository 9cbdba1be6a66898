#include "base/id_map.h"

#include "base/hash_index.h"
#include "base/memory.h"

void id_map_deinit(struct id_map *map)
{
    free(map->entries);
    *map = (struct id_map){0};
}

// The entry that holds `id`, or the free one where it belongs.
static struct id_map_entry *locate(const struct id_map *map, uint64_t id)
{
    for (size_t position = hash_mix(id);; position++) {
        struct id_map_entry *entry = &map->entries[position & (map->capacity - 1)];
        if (!entry->object || entry->id == id)
            return entry;
    }
}

void *id_map_get(const struct id_map *map, uint64_t id)
{
    return map->count ? locate(map, id)->object : NULL;
}

static void grow(struct id_map *map)
{
    CLEANUP(id_map_deinit) struct id_map old = *map;
    map->capacity = MAX(old.capacity * 2, 16);
    map->entries = NEW_ARRAY(struct id_map_entry, map->capacity);
    ID_MAP_FOR_EACH (entry, &old)
        *locate(map, entry->id) = *entry;
}

void id_map_put(struct id_map *map, uint64_t id, void *object)
{
    if (map->count * 2 >= map->capacity)
        grow(map);
    struct id_map_entry *entry = locate(map, id);
    map->count += !entry->object;
    *entry = (struct id_map_entry){id, object};
}

void *id_map_remove(struct id_map *map, uint64_t id)
{
    if (!id_map_get(map, id))
        return NULL;
    struct id_map_entry *entry = locate(map, id);
    void *object = TAKE(entry->object);
    map->count--;
    // The entries that follow may have probed past this one: place them anew.
    for (size_t position = entry - map->entries + 1;; position++) {
        entry = &map->entries[position & (map->capacity - 1)];
        if (!entry->object)
            return object;
        struct id_map_entry moved = {entry->id, TAKE(entry->object)};
        *locate(map, moved.id) = moved;
    }
}

struct id_map_entry *id_map_next(const struct id_map *map, const struct id_map_entry *previous)
{
    for (size_t i = previous ? previous - map->entries + 1 : 0; i < map->capacity; i++)
        if (map->entries[i].object)
            return &map->entries[i];
    return NULL;
}
