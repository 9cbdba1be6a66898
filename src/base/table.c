#include "base/table.h"

void table_deinit(void *table)
{
    struct table *untyped = table;
    vector_deinit(untyped);
    hash_index_deinit(&untyped->index);
}

void table_index_new_rows(struct table *table, size_t row_size, size_t key_size)
{
    for (size_t row = table->index.count; row < table->count; row++)
        hash_index_add(&table->index, table_hash(table->items + row * row_size, key_size), row);
}

uint32_t table_append(struct table *table, const void *row, size_t row_size, uint32_t hash)
{
    if (table->count == table->capacity)
        table->items = vector_grow(table->items, &table->capacity, table->count + 1, row_size);
    memcpy(table->items + table->count * row_size, row, row_size);
    hash_index_add(&table->index, hash, table->count);
    return table->count++;
}
