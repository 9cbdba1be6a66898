#include "base/string_table.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

void string_table_deinit(struct string_table *table)
{
    table_deinit(table);
    arena_deinit(&table->storage);
}

static uint32_t find(const struct string_table *table, const char *text, size_t length,
                     uint32_t hash)
{
    struct hash_probe probe = hash_index_probe(hash);
    for (uint32_t found; (found = hash_index_next(&table->index, &probe)) != NOT_FOUND;) {
        const struct interned_string *string = &table->items[found];
        if (string->length == length && memcmp(string->text, text, length) == 0)
            return found;
    }
    return NOT_FOUND;
}

uint32_t string_table_find(const struct string_table *table, const char *text, size_t length)
{
    return find(table, text, length, XXH3_64bits(text, length));
}

uint32_t string_table_intern(struct string_table *table, const char *text, size_t length)
{
    uint32_t hash = XXH3_64bits(text, length);
    uint32_t found = find(table, text, length, hash);
    if (found != NOT_FOUND)
        return found;
    struct interned_string string = {arena_copy_text(&table->storage, text, length), length};
    return table_append((struct table *)table, &string, sizeof string, hash);
}
