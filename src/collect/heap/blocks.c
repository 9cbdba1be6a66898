#include "collect/heap/blocks.h"

#include "base/vector.h"

#define REGION_BITS 16
#define RECENT_REGIONS 1024
#define FIRST_ORDER 2
// An entry is an offset in the region, a size plus one, and a site. It is 0 if it is free.
#define SIZE_BITS 20
#define LARGE_SIZE ((1 << SIZE_BITS) - 2) // and above
#define SITE_SHIFT (REGION_BITS + SIZE_BITS)

struct region {
    uint64_t *entries;
    uint32_t count;
    uint32_t order; // it has 2 to this power of entries
};

struct recent_region {
    uint64_t number;
    struct region *region;
};

static void region_destroy(struct region *region)
{
    free(region->entries);
    free(region);
}

void heap_blocks_deinit(struct heap_blocks *blocks)
{
    ID_MAP_FOR_EACH (entry, &blocks->regions)
        region_destroy(entry->object);
    id_map_deinit(&blocks->regions);
    id_map_deinit(&blocks->large_sizes);
    free(TAKE(blocks->recent));
}

// Threads' arenas lie a power of two apart.
static inline struct recent_region *recent_place(struct heap_blocks *blocks, uint64_t number)
{
    return &blocks->recent[(number + number / RECENT_REGIONS * 37) % RECENT_REGIONS];
}

static inline struct region *find_region(struct heap_blocks *blocks, uint64_t address)
{
    if (UNLIKELY(!blocks->recent))
        blocks->recent = NEW_ARRAY(struct recent_region, RECENT_REGIONS);
    uint64_t number = address >> REGION_BITS;
    struct recent_region *recent = recent_place(blocks, number);
    if (UNLIKELY(recent->number != number || !recent->region))
        *recent = (struct recent_region){number, id_map_get(&blocks->regions, number)};
    return recent->region;
}

static inline uint32_t home_of(const struct region *region, uint16_t offset)
{
    return (offset >> 4 | (uint32_t)offset << 28) * 0x9e3779b1 >> (32 - region->order);
}

// The entry that has the offset, or else the free one for it.
static inline uint32_t find_entry(const struct region *region, uint16_t offset)
{
    uint32_t at = home_of(region, offset), mask = (1U << region->order) - 1;
    while (region->entries[at] && (uint16_t)region->entries[at] != offset)
        at = (at + 1) & mask;
    return at;
}

static struct region *grow(struct heap_blocks *blocks, struct region *region, uint64_t address)
{
    if (!region) {
        region = NEW(struct region);
        id_map_put(&blocks->regions, address >> REGION_BITS, region);
    }
    struct region old = *region;
    region->order = MAX(old.order + 1, FIRST_ORDER);
    region->entries = NEW_ARRAY(uint64_t, (size_t)1 << region->order);
    for (size_t i = 0; old.entries && i < (size_t)1 << old.order; i++)
        if (old.entries[i])
            region->entries[find_entry(region, (uint16_t)old.entries[i])] = old.entries[i];
    free(old.entries);
    return region;
}

static inline struct heap_block unpack(struct heap_blocks *blocks, uint64_t address, uint64_t entry)
{
    uint64_t size = (entry >> REGION_BITS) % (1 << SIZE_BITS) - 1;
    if (UNLIKELY(size == LARGE_SIZE))
        size = (uintptr_t)id_map_remove(&blocks->large_sizes, address);
    return (struct heap_block){address, size, (uint32_t)(entry >> SITE_SHIFT)};
}

void heap_blocks_put(struct heap_blocks *blocks, const struct heap_block *block,
                     struct heap_block *before)
{
    struct region *region = find_region(blocks, block->address);
    if (UNLIKELY(!region || region->count >= 5U << region->order >> 3))
        region = grow(blocks, region, block->address);
    uint64_t *entry = &region->entries[find_entry(region, (uint16_t)block->address)];
    before->address = 0;
    if (UNLIKELY(*entry))
        *before = unpack(blocks, block->address, *entry);
    else
        region->count++;
    if (UNLIKELY(block->size >= LARGE_SIZE))
        id_map_put(&blocks->large_sizes, block->address, (void *)(uintptr_t)block->size);
    *entry = (uint16_t)block->address | (MIN(block->size, LARGE_SIZE) + 1) << REGION_BITS |
             (uint64_t)block->site << SITE_SHIFT;
}

// Later entries move up into the gap, unless that would put them before their homes.
void heap_blocks_take(struct heap_blocks *blocks, uint64_t address, struct heap_block *taken)
{
    taken->address = 0;
    struct region *region = find_region(blocks, address);
    if (UNLIKELY(!region))
        return;
    uint64_t *entries = region->entries;
    uint32_t gap = find_entry(region, (uint16_t)address), mask = (1U << region->order) - 1;
    uint64_t entry = entries[gap];
    if (UNLIKELY(!entry))
        return;
    for (uint32_t at = (gap + 1) & mask; entries[at]; at = (at + 1) & mask) {
        if (((at - home_of(region, (uint16_t)entries[at])) & mask) >= ((at - gap) & mask)) {
            entries[gap] = entries[at];
            gap = at;
        }
    }
    entries[gap] = 0;
    region->count--;
    *taken = unpack(blocks, address, entry);
}

void heap_blocks_prefetch(struct heap_blocks *blocks, uint64_t address)
{
    const struct region *region = find_region(blocks, address);
    if (region)
        __builtin_prefetch(&region->entries[home_of(region, (uint16_t)address)]);
}

void heap_blocks_sweep(struct heap_blocks *blocks)
{
    AUTO_VECTOR(uint64_t) empty = {0};
    ID_MAP_FOR_EACH (entry, &blocks->regions)
        if (!((struct region *)entry->object)->count)
            vector_push(&empty, entry->id);
    FOR_EACH (number, &empty) {
        region_destroy(id_map_remove(&blocks->regions, *number));
        recent_place(blocks, *number)->region = NULL;
    }
}
