// Objects by number, for things that come and go, such as threads. It does not own them.
#pragma once

#include "base/compiler.h"

struct id_map_entry {
    uint64_t id;
    void *object; // NULL marks a free entry
};

struct id_map {
    struct id_map_entry *entries;
    size_t count, capacity;
};

// The map must not change meanwhile.
#define ID_MAP_FOR_EACH(entry, map)                                                                \
    for (struct id_map_entry *entry = id_map_next(map, NULL); entry;                               \
         entry = id_map_next(map, entry))

void id_map_deinit(struct id_map *map);
void *id_map_get(const struct id_map *map, uint64_t id);
void id_map_put(struct id_map *map, uint64_t id, void *object);
// Returns the object that was there, or NULL.
void *id_map_remove(struct id_map *map, uint64_t id);
struct id_map_entry *id_map_next(const struct id_map *map, const struct id_map_entry *previous);
