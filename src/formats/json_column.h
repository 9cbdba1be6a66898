// Writes a long JSON array of numbers, at a fraction of the cost of a call to YAJL for each.
// Between its beginning and its end, nothing else may be written.
#pragma once

#include "base/json.h"
#include "formats/exporting.h"

struct json_column {
    struct json *json;
    bool has_values;
};

static inline struct json_column json_column_begin(struct json *json, const char *key)
{
    json_begin_array(json, key);
    return (struct json_column){json};
}

// Where to add the text of the next value.
static inline struct buffer *json_column_next(struct json_column *column)
{
    struct output *output = column->json->output;
    output_drain(output);
    if (column->has_values)
        buffer_add_byte(&output->text, ',');
    column->has_values = true;
    return &output->text;
}

static inline void json_column_end(struct json_column *column)
{
    json_end_array(column->json);
}

// A column whose values are all this JSON text.
static inline void json_column_fill(struct json *json, const char *key, size_t length,
                                    const char *value)
{
    struct json_column column = json_column_begin(json, key);
    while (length--)
        buffer_add_string(json_column_next(&column), value);
    json_column_end(&column);
}

// `JSON_COLUMN(json, "time", step, &steps, step->time, 6);` has the value, with that many decimals,
// of each item of the vector.
#define JSON_COLUMN(json, key, item, vector, value, decimals)                                      \
    do {                                                                                           \
        struct json_column column_ = json_column_begin(json, key);                                 \
        FOR_EACH (item, vector)                                                                    \
            json_add_fixed(json_column_next(&column_), value, decimals);                           \
        json_column_end(&column_);                                                                 \
    } while (0)

// As a value in a column.
#define JSON_NONE INT64_MIN

static inline void json_add_fixed(struct buffer *into, int64_t value, unsigned decimals)
{
    if (value == JSON_NONE)
        buffer_add_string(into, "null");
    else
        export_add_fixed(into, value, decimals);
}
