// A hash table from three words to a pointer. A zeroed one is empty. It does not lock.
#pragma once

#include "base/compiler.h"

struct map {
    struct map_entry *entries;
    size_t capacity, count;
};

// Where the key's value is: NULL for a new key. It is valid until the next call.
void **map_at(struct map *map, uint64_t first, uint64_t second, uint64_t third);
// NULL if it has none.
void *map_get(const struct map *map, uint64_t first, uint64_t second, uint64_t third);
void map_clear(struct map *map);
