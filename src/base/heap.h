// Keeps an array as a binary heap, with the item that precedes all others first.
//
// DEFINE_HEAP(name, type, precedes) gives name_raise_last(), for after an item was appended, and
// name_sink_first(), for after the first was changed or replaced by the last.
#pragma once

#include <stddef.h>

#define DEFINE_HEAP(name, type, precedes)                                                          \
    typedef type name##_item;                                                                      \
    static inline void name##_raise_last(name##_item *items, size_t count)                         \
    {                                                                                              \
        size_t at = count - 1;                                                                     \
        name##_item item = items[at];                                                              \
        for (; at && precedes(item, items[(at - 1) / 2]); at = (at - 1) / 2)                       \
            items[at] = items[(at - 1) / 2];                                                       \
        items[at] = item;                                                                          \
    }                                                                                              \
    static inline void name##_sink_first(name##_item *items, size_t count)                         \
    {                                                                                              \
        if (count < 2)                                                                             \
            return;                                                                                \
        size_t at = 0;                                                                             \
        name##_item item = items[0];                                                               \
        for (size_t child; (child = 2 * at + 1) < count; at = child) {                             \
            child += child + 1 < count && precedes(items[child + 1], items[child]);                \
            if (!precedes(items[child], item))                                                     \
                break;                                                                             \
            items[at] = items[child];                                                              \
        }                                                                                          \
        items[at] = item;                                                                          \
    }
