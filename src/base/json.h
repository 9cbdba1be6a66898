// Writes JSON to an output, through YAJL. Inside an object, give each value a key; elsewhere, NULL.
#pragma once

#include "base/output.h"

struct json {
    struct yajl_gen_t *generator;
    struct output *output;
    struct buffer scratch;
};

// Containers nest at most 127 deep, so write trees as flat tables.
void json_init(struct json *json, struct output *output);
void json_deinit(struct json *json);
// Ends the line after a whole value, and allows another.
void json_end_line(struct json *json);

void json_begin_object(struct json *json, const char *key);
void json_end_object(struct json *json);
void json_begin_array(struct json *json, const char *key);
void json_end_array(struct json *json);

// Bytes that are not UTF-8 are spelled `\xNN`.
void json_string(struct json *json, const char *key, const char *value);
void json_integer(struct json *json, const char *key, int64_t value);
// Infinity and NaN become null.
void json_real(struct json *json, const char *key, double value);
void json_bool(struct json *json, const char *key, bool value);
void json_null(struct json *json, const char *key);
