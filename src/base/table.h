// A vector whose rows can be found by value: it gives each distinct row one index for good.
//
// Rows are compared as bytes, so they must have no padding. With `table_intern_by`, only the
// row's first member is compared, which makes the table a map that keeps its order. Rows added
// with vector_push() join the index when it is next needed.
#pragma once

#include "base/hash_index.h"
#include "base/vector.h"

#define TABLE(type)                                                                                \
    struct {                                                                                       \
        VECTOR_FIELDS(type);                                                                       \
        struct hash_index index;                                                                   \
    }
#define AUTO_TABLE(type) CLEANUP(table_deinit) TABLE(type)

// What every TABLE is, with its type forgotten.
struct __attribute__((may_alias)) table {
    VECTOR_FIELDS(uint8_t);
    struct hash_index index;
};

// The index of the row, which is added if it is new.
#define table_intern(typed, ...) TABLE_LOOK_UP_(typed, sizeof *(typed)->items, true, __VA_ARGS__)
#define table_intern_by(typed, key, ...)                                                           \
    TABLE_LOOK_UP_(typed, sizeof(typed)->items->key, true, __VA_ARGS__)
// The index of the row, or NOT_FOUND.
#define table_find_by(typed, key, ...)                                                             \
    TABLE_LOOK_UP_(typed, sizeof(typed)->items->key, false, __VA_ARGS__)

#define TABLE_LOOK_UP_(typed, key_size, add, ...)                                                  \
    ({                                                                                             \
        __typeof__(*(typed)->items) row_ = __VA_ARGS__;                                            \
        table_look_up((struct table *)(typed), &row_, sizeof row_, key_size, add);                 \
    })

void table_deinit(void *table);
void table_index_new_rows(struct table *table, size_t row_size, size_t key_size);
uint32_t table_append(struct table *table, const void *row, size_t row_size, uint32_t hash);

static inline uint32_t table_hash(const void *key, size_t size)
{
    uint64_t hash = 0;
    for (size_t offset = 0; offset < size; offset += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, (const uint8_t *)key + offset, MIN(size - offset, sizeof word));
        hash = hash_mix(hash ^ word);
    }
    return (uint32_t)hash;
}

// Inline, so that the constant sizes turn the hash and the comparison into a few instructions.
static inline __attribute__((always_inline)) uint32_t
table_look_up(struct table *table, const void *row, size_t row_size, size_t key_size, bool add)
{
    if (UNLIKELY(table->index.count < table->count))
        table_index_new_rows(table, row_size, key_size);
    uint32_t hash = table_hash(row, key_size);
    struct hash_probe probe = hash_index_probe(hash);
    for (uint32_t found; (found = hash_index_next(&table->index, &probe)) != NOT_FOUND;)
        if (memcmp(table->items + found * row_size, row, key_size) == 0)
            return found;
    return add ? table_append(table, row, row_size, hash) : NOT_FOUND;
}
