#include "machine/address_space.h"

void address_space_deinit(struct address_space *space)
{
    vector_deinit(space);
}

void address_space_copy(struct address_space *to, const struct address_space *from)
{
    to->count = 0;
    vector_reserve(to, from->count);
    FOR_EACH (mapping, from)
        to->items[to->count++] = *mapping;
}

static size_t first_ending_after(const struct address_space *space, uint64_t address)
{
    size_t low = 0;
    for (size_t high = space->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (space->items[middle].end <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

void address_space_map(struct address_space *space, struct mapping mapping)
{
    if (mapping.start >= mapping.end)
        return;
    size_t first = first_ending_after(space, mapping.start), last = first;
    while (last < space->count && space->items[last].start < mapping.end)
        last++;

    // The overlapped ones, from `first` up to `last`, may each leave an end sticking out.
    struct mapping pieces[3];
    size_t count = 0;
    if (first < last && space->items[first].start < mapping.start) {
        pieces[count] = space->items[first];
        pieces[count++].end = mapping.start;
    }
    pieces[count++] = mapping;
    if (first < last && space->items[last - 1].end > mapping.end) {
        pieces[count] = space->items[last - 1];
        pieces[count++].start = mapping.end;
    }
    vector_reserve(space, count);
    memmove(space->items + first + count, space->items + last,
            (space->count - last) * sizeof mapping);
    memcpy(space->items + first, pieces, count * sizeof mapping);
    space->count += count - (last - first);
}

const struct mapping *address_space_find(const struct address_space *space, uint64_t address)
{
    size_t index = first_ending_after(space, address);
    return index < space->count && space->items[index].start <= address ? &space->items[index]
                                                                        : NULL;
}
