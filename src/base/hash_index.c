#include "base/hash_index.h"

#include "base/memory.h"

void hash_index_deinit(struct hash_index *index)
{
    free(index->slots);
    *index = (struct hash_index){0};
}

static void place(struct hash_index *index, struct hash_slot slot)
{
    uint32_t position = slot.hash;
    while (index->slots[position & index->mask].successor)
        position++;
    index->slots[position & index->mask] = slot;
}

static void grow(struct hash_index *index)
{
    AUTO_FREE struct hash_slot *old = index->slots;
    size_t old_size = old ? (size_t)index->mask + 1 : 0;
    size_t size = MAX(old_size * 2, 16);
    index->slots = NEW_ARRAY(struct hash_slot, size);
    index->mask = size - 1;
    for (size_t i = 0; i < old_size; i++)
        if (old[i].successor)
            place(index, old[i]);
}

void hash_index_add(struct hash_index *index, uint32_t hash, uint32_t row)
{
    if (index->count >= index->mask / 3 * 2)
        grow(index);
    place(index, (struct hash_slot){hash, row + 1});
    index->count++;
}
