#include "translate/map.h"

#include "translate/memory.h"

#define FIRST_CAPACITY 512

struct map_entry {
    uint64_t key[3];
    void *value; // NULL in a free one
};

static struct map_entry *find(const struct map *map, uint64_t first, uint64_t second,
                              uint64_t third)
{
    uint64_t hash =
        first * 0x9e3779b97f4a7c15 + second * 0xc2b2ae3d27d4eb4f + third * 0xd6e8feb86659fd93;
    for (size_t at = hash >> (__builtin_clzl(map->capacity) + 1);; at++) {
        struct map_entry *entry = &map->entries[at & (map->capacity - 1)];
        if (!entry->value ||
            (entry->key[0] == first && entry->key[1] == second && entry->key[2] == third))
            return entry;
    }
}

static void grow(struct map *map)
{
    struct map larger = {.capacity = MAX(2 * map->capacity, FIRST_CAPACITY)};
    larger.entries = pages_take_filled(larger.capacity * sizeof *larger.entries);
    for (struct map_entry *entry = map->entries; entry < map->entries + map->capacity; entry++) {
        if (entry->value) {
            *find(&larger, entry->key[0], entry->key[1], entry->key[2]) = *entry;
            larger.count++;
        }
    }
    map_clear(map);
    *map = larger;
}

void **map_at(struct map *map, uint64_t first, uint64_t second, uint64_t third)
{
    if (UNLIKELY(4 * map->count >= 3 * map->capacity))
        grow(map);
    struct map_entry *entry = find(map, first, second, third);
    if (!entry->value) {
        *entry = (struct map_entry){{first, second, third}};
        map->count++;
    }
    return &entry->value;
}

void *map_get(const struct map *map, uint64_t first, uint64_t second, uint64_t third)
{
    return map->count ? find(map, first, second, third)->value : NULL;
}

void map_clear(struct map *map)
{
    pages_free(map->entries, map->capacity * sizeof *map->entries);
    *map = (struct map){0};
}
