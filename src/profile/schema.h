// Describes the tables' columns, so that storing, checking and merging are each written once.
// The order of tables and of columns is the file format's: add only at the end.
#pragma once

#include "profile/profile.h"

enum table_kind {
    TABLE_NONE,
    TABLE_STRINGS,
    TABLE_MODULES,
    TABLE_FIRST_OF_ROWS = TABLE_MODULES, // from here on, rows are numbers of fixed size
    TABLE_FUNCTIONS,
    TABLE_SITES,
    TABLE_FRAMES,
    TABLE_STACKS,
    TABLE_TRACKS,
    TABLE_METRICS,
    TABLE_ATTRIBUTES,
    TABLE_PROPERTIES,
    TABLE_NOTES,
    TABLE_CLOCK_POINTS,
    TABLE_FRAME_NAMINGS,
    TABLE_TRACK_NAMINGS,
    TABLE_KINDS,
};

#define SCHEMA_MAX_COLUMNS 6

struct column_schema {
    uint8_t offset, size;
    uint8_t refers_to; // an enum table_kind
    uint8_t largest;   // for an enumeration, its last value; else 0
};

struct table_schema {
    const char *name;
    size_t offset, row_size;
    // In a table whose rows form chains: how long one may be.
    uint32_t max_depth;
    struct column_schema columns[SCHEMA_MAX_COLUMNS + 1]; // ends with size 0
};

extern const struct table_schema table_schemas[TABLE_KINDS];

static inline struct table *schema_table(const struct profile *profile, enum table_kind kind)
{
    return (struct table *)((const char *)profile + table_schemas[kind].offset);
}

static inline uint8_t *schema_row(const struct profile *profile, enum table_kind kind, size_t row)
{
    return schema_table(profile, kind)->items + row * table_schemas[kind].row_size;
}

// Adds rows of zeros.
void schema_add_rows(struct profile *profile, enum table_kind kind, size_t count);

static inline uint64_t column_get(const struct column_schema *column, const uint8_t *row)
{
    const void *cell = row + column->offset;
    return column->size == sizeof(uint32_t) ? *(const uint32_t *)cell : *(const uint64_t *)cell;
}

static inline void column_set(const struct column_schema *column, uint8_t *row, uint64_t value)
{
    void *cell = row + column->offset;
    if (column->size == sizeof(uint32_t))
        *(uint32_t *)cell = value;
    else
        *(uint64_t *)cell = value;
}
