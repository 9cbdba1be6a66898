#include "collect/cache/cache.h"

void cache_init(struct cache *cache, const struct cache_shape *shapes, size_t count,
                uint32_t line_size)
{
    *cache = (struct cache){0};
    for (size_t i = 0; i < count; i++) {
        uint32_t slots = shapes[i].size / line_size;
        cache->banks[i] =
            (struct cache_bank){cache->slot_count, slots / shapes[i].ways, shapes[i].ways};
        cache->slot_count += slots;
    }
    cache->lines = NEW_ARRAY(uint64_t, cache->slot_count);
    cache->stamps = NEW_ARRAY(uint64_t, cache->slot_count);
    cache->hints = NEW_ARRAY(uint32_t, CACHE_HINTS);
}

void cache_deinit(struct cache *cache)
{
    free(TAKE(cache->lines));
    free(TAKE(cache->stamps));
    free(TAKE(cache->hints));
}
