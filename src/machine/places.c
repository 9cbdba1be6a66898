#include "machine/places.h"

#include "base/memory.h"

#define FIRST_SIZE 64

static void grow(struct places *places)
{
    AUTO_FREE struct code_place *old = places->slots;
    size_t old_size = old ? places->mask + 1 : 0, size = MAX(2 * old_size, FIRST_SIZE);
    places->slots = NEW_ARRAY(struct code_place, size);
    places->mask = size - 1;
    for (size_t i = 0; i < old_size; i++)
        if (old[i].key)
            *places_slot(places, old[i].key) = old[i];
}

void places_add(struct places *places, struct code_place place)
{
    if (places->count++ >= places->mask / 4 * 3)
        grow(places);
    *places_slot(places, place.key) = place;
}

void places_deinit(struct places *places)
{
    free(places->slots);
    *places = (struct places){0};
}
