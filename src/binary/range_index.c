#include "binary/range_index.h"

#define DIGIT_BITS 9
#define DIGIT_VALUES (1 << DIGIT_BITS)

static void sort_by_digit(const struct range *from, struct range *to, size_t count, unsigned shift)
{
    uint32_t places[DIGIT_VALUES + 1] = {0};
    for (size_t i = 0; i < count; i++)
        places[(from[i].start >> shift) % DIGIT_VALUES + 1]++;
    for (size_t digit = 1; digit < DIGIT_VALUES; digit++)
        places[digit] += places[digit - 1];
    for (size_t i = 0; i < count; i++)
        to[places[(from[i].start >> shift) % DIGIT_VALUES]++] = from[i];
}

// A radix sort over the bits that differ: stable, and several times as fast as qsort.
static void sort_by_start(struct range_index *index)
{
    uint64_t differing = 0;
    bool sorted = true;
    for (size_t i = 1; i < index->count; i++) {
        differing |= index->items[i - 1].start ^ index->items[i].start;
        sorted &= index->items[i - 1].start <= index->items[i].start;
    }
    if (sorted)
        return;
    AUTO_FREE struct range *spare = memory_resize(NULL, index->count, sizeof *spare);
    index->capacity = index->count;
    while (differing) {
        unsigned shift = __builtin_ctzll(differing);
        differing &= ~((DIGIT_VALUES - 1ULL) << shift);
        struct range *unsorted = index->items;
        sort_by_digit(unsorted, spare, index->count, shift);
        index->items = spare;
        spare = unsorted;
    }
}

static const struct range *last_still_open(const struct range *range, uint64_t address)
{
    while (range && range->end <= address)
        range = range->skip ? range - range->skip : NULL;
    return range;
}

void range_index_sort(struct range_index *index)
{
    sort_by_start(index);
    FOR_EACH (range, index) {
        const struct range *open =
            range == index->items ? NULL : last_still_open(range - 1, range->start);
        range->skip = open ? range - open : 0;
    }
}

const struct range *range_index_floor(const struct range_index *index, uint64_t address)
{
    if (!index->count || address < index->items->start)
        return NULL;
    const struct range *floor = index->items;
    for (size_t left = index->count; left > 1; left -= left / 2)
        floor = floor[left / 2].start <= address ? floor + left / 2 : floor;
    return floor;
}

const struct range *range_index_find(const struct range_index *index, uint64_t address)
{
    return last_still_open(range_index_floor(index, address), address);
}

const struct range *range_find_previous(const struct range *found, uint64_t address)
{
    return found->skip ? last_still_open(found - found->skip, address) : NULL;
}
