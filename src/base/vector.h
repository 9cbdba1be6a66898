// A growable, typed array. Growth moves the items, so keep indices and not pointers.
//
//     AUTO_VECTOR(int) numbers = {0};
//     vector_push(&numbers, 7);
//     FOR_EACH (number, &numbers)
//         use(*number);
#pragma once

#include <string.h>

#include "base/memory.h"

#define VECTOR_FIELDS(type)                                                                        \
    type *items;                                                                                   \
    size_t count, capacity

#define VECTOR(type)                                                                               \
    struct {                                                                                       \
        VECTOR_FIELDS(type);                                                                       \
    }
#define AUTO_VECTOR(type) AUTO_FREE VECTOR(type)

#define FOR_EACH(item, vector)                                                                     \
    for (__auto_type item = (vector)->items;                                                       \
         (vector)->count && item != (vector)->items + (vector)->count; item++)

#define vector_last(vector) (&(vector)->items[(vector)->count - 1])

// Makes room for `extra` more items.
#define vector_reserve(vector, extra)                                                              \
    ((void)(UNLIKELY((vector)->capacity - (vector)->count < (size_t)(extra)) &&                    \
            ((vector)->items = vector_grow((vector)->items, &(vector)->capacity,                   \
                                           (vector)->count + (extra), sizeof *(vector)->items))))

#define vector_push(vector, ...)                                                                   \
    do {                                                                                           \
        __typeof__(*(vector)->items) pushed_ = __VA_ARGS__;                                        \
        vector_reserve(vector, 1);                                                                 \
        (vector)->items[(vector)->count++] = pushed_;                                              \
    } while (0)

// Lengthens the vector to at least `wanted` items; the new ones are zero.
#define vector_extend(vector, wanted)                                                              \
    do {                                                                                           \
        size_t wanted_ = (wanted);                                                                 \
        if (wanted_ > (vector)->count) {                                                           \
            vector_reserve(vector, wanted_ - (vector)->count);                                     \
            memset((vector)->items + (vector)->count, 0,                                           \
                   (wanted_ - (vector)->count) * sizeof *(vector)->items);                         \
            (vector)->count = wanted_;                                                             \
        }                                                                                          \
    } while (0)

#define vector_sort(vector, compare)                                                               \
    ((vector)->count ? qsort((vector)->items, (vector)->count, sizeof *(vector)->items, compare)   \
                     : (void)0)

#define vector_deinit(vector)                                                                      \
    (free(TAKE((vector)->items)), (vector)->count = (vector)->capacity = 0)

void *vector_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
    __attribute__((returns_nonnull));
