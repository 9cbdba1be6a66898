#include "formats/line_cache.h"

#include "base/memory.h"

#define FIRST_SIZE 1024

void line_cache_init(struct line_cache *cache)
{
    *cache = (struct line_cache){NEW_ARRAY(struct line_entry, FIRST_SIZE), FIRST_SIZE - 1};
}

void line_cache_deinit(struct line_cache *cache)
{
    free(TAKE(cache->entries));
}

static void grow(struct line_cache *cache)
{
    AUTO_FREE struct line_entry *old = cache->entries;
    size_t old_size = cache->mask + 1;
    cache->entries = NEW_ARRAY(struct line_entry, 2 * old_size);
    cache->mask = 2 * old_size - 1;
    for (struct line_entry *entry = old; entry != old + old_size; entry++)
        if (entry->meaning)
            *line_cache_find(cache, (struct line_key){entry->low, entry->high}) = *entry;
}

void line_cache_add(struct line_cache *cache, struct line_key key, uint32_t meaning)
{
    if (++cache->count > cache->mask / 2)
        grow(cache);
    *line_cache_find(cache, key) = (struct line_entry){key.low, key.high, meaning};
}
