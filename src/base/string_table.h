// Gives each distinct string one index. The strings end in NUL and never move.
#pragma once

#include "base/arena.h"
#include "base/table.h"

struct interned_string {
    const char *text;
    size_t length;
};

struct string_table {
    VECTOR_FIELDS(struct interned_string);
    struct hash_index index;
    struct arena storage;
};

void string_table_deinit(struct string_table *table);
uint32_t string_table_intern(struct string_table *table, const char *text, size_t length);
// The index of the string, or NOT_FOUND.
uint32_t string_table_find(const struct string_table *table, const char *text, size_t length);
