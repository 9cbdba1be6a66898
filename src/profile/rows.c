// A body is a list of sections: table, number of rows, size, then the rows. Those of numbers are
// stored column by column, each value as its difference from the one above.
#include "profile/rows.h"

#define BODY_TARGET_SIZE (8 * MIB)
#define SECTION_MAX_ROWS 65536

struct row_counts row_counts_of_empty_profile(void)
{
    struct row_counts counts = {0};
    for (enum table_kind kind = TABLE_STRINGS; kind < TABLE_KINDS; kind++)
        counts.of[kind] = 1;
    return counts;
}

// Returns the row that it stopped before.
static size_t encode_strings(const struct profile *profile, size_t first, struct buffer *into)
{
    size_t row = first;
    for (; row < profile->strings.count && into->count < BODY_TARGET_SIZE; row++) {
        const struct interned_string *string = &profile->strings.items[row];
        buffer_add_uleb(into, string->length);
        buffer_add(into, string->text, string->length);
    }
    return row;
}

static size_t encode_numbers(const struct profile *profile, enum table_kind kind, size_t first,
                             struct buffer *into)
{
    size_t end = MIN(schema_table(profile, kind)->count, first + SECTION_MAX_ROWS);
    for (const struct column_schema *column = table_schemas[kind].columns; column->size; column++) {
        uint64_t above = 0;
        for (size_t row = first; row < end; row++) {
            uint64_t value = column_get(column, schema_row(profile, kind, row));
            buffer_add_sleb(into, (int64_t)(value - above));
            above = value;
        }
    }
    return end;
}

bool rows_encode(const struct profile *profile, struct row_counts *stored, struct buffer *into)
{
    CLEANUP(buffer_deinit) struct buffer section = {0};
    for (enum table_kind kind = TABLE_STRINGS; kind < TABLE_KINDS; kind++) {
        size_t *first = &stored->of[kind];
        while (*first < schema_table(profile, kind)->count) {
            if (into->count >= BODY_TARGET_SIZE)
                return true;
            section.count = 0;
            size_t end = kind == TABLE_STRINGS ? encode_strings(profile, *first, &section)
                                               : encode_numbers(profile, kind, *first, &section);
            buffer_add_uleb(into, kind);
            buffer_add_uleb(into, end - *first);
            buffer_add_uleb(into, section.count);
            buffer_add(into, section.items, section.count);
            *first = end;
        }
    }
    return into->count > 0;
}

void row_decoder_deinit(struct row_decoder *decoder)
{
    for (size_t kind = 0; kind < TABLE_KINDS; kind++)
        vector_deinit(&decoder->depths[kind]);
}

static bool decode_strings(struct profile *profile, size_t count, struct cursor *section)
{
    for (size_t i = 0; i < count; i++) {
        struct bytes text = cursor_bytes(section, cursor_uleb(section));
        size_t expected = profile->strings.count;
        if (section->failed ||
            profile_substring(profile, (const char *)text.data, text.size) != expected)
            return false;
    }
    return true;
}

static bool is_valid(const struct profile *profile, enum table_kind kind,
                     const struct column_schema *column, size_t row, uint64_t value)
{
    if (column->refers_to == kind)
        return value < row;
    if (column->refers_to)
        return value < schema_table(profile, column->refers_to)->count;
    if (column->largest)
        return value <= column->largest;
    return column->size == sizeof(uint64_t) || value <= UINT32_MAX;
}

static bool decode_numbers(struct profile *profile, enum table_kind kind, size_t count,
                           struct cursor *section)
{
    size_t first = schema_table(profile, kind)->count;
    schema_add_rows(profile, kind, count);
    for (const struct column_schema *column = table_schemas[kind].columns; column->size; column++) {
        uint64_t value = 0;
        for (size_t row = first; row < first + count; row++) {
            value += cursor_sleb(section);
            if (!is_valid(profile, kind, column, row, value))
                return false;
            column_set(column, schema_row(profile, kind, row), value);
        }
    }
    return !section->failed;
}

static struct error *check_depths(struct row_decoder *decoder, enum table_kind kind)
{
    const struct table_schema *schema = &table_schemas[kind];
    if (!schema->max_depth)
        return NULL;
    const struct column_schema *link = schema->columns;
    while (link->refers_to != kind)
        link++;
    __auto_type depths = &decoder->depths[kind];
    vector_extend(depths, 1);
    for (size_t row = depths->count; row < schema_table(decoder->profile, kind)->count; row++) {
        uint32_t depth = depths->items[column_get(link, schema_row(decoder->profile, kind, row))];
        if (depth == schema->max_depth)
            return error_create("its %s nest deeper than the limit of %u", schema->name, depth);
        vector_push(depths, depth + 1);
    }
    return NULL;
}

struct error *row_decoder_spend(struct row_decoder *decoder, size_t memory)
{
    if (memory > decoder->memory_left)
        return error_create("its tables unpack to far more than a file of its size can hold");
    decoder->memory_left -= memory;
    return NULL;
}

static struct error *decode_section(struct row_decoder *decoder, enum table_kind kind,
                                    uint64_t count, struct cursor *section)
{
    const struct table_schema *schema = &table_schemas[kind];
    if (!count || count > cursor_left(section))
        return error_create("its table of %s is damaged", schema->name);
    size_t text_size = kind == TABLE_STRINGS ? cursor_left(section) : 0;
    TRY(row_decoder_spend(decoder, count * schema->row_size + text_size));
    if (kind == TABLE_STRINGS ? !decode_strings(decoder->profile, count, section)
                              : !decode_numbers(decoder->profile, kind, count, section))
        return error_create("its table of %s is damaged", schema->name);
    if (decoder->profile->metrics.count > PROFILE_MAX_METRICS)
        return error_create("it has more than the limit of %u metrics", PROFILE_MAX_METRICS);
    return check_depths(decoder, kind);
}

struct error *rows_decode(struct row_decoder *decoder, struct bytes body)
{
    for (struct cursor cursor = cursor_over(body); cursor_left(&cursor);) {
        uint64_t kind = cursor_uleb(&cursor);
        uint64_t count = cursor_uleb(&cursor);
        struct cursor section = cursor_split(&cursor, cursor_uleb(&cursor));
        if (cursor.failed)
            return error_create("its tables are damaged");
        if (kind >= TABLE_STRINGS && kind < TABLE_KINDS)
            TRY(decode_section(decoder, kind, count, &section));
    }
    return NULL;
}
