#include "base/json.h"

#include <math.h>
#include <yajl/yajl_gen.h>

#include "base/text.h"

static void print(void *context, const char *text, size_t length)
{
    struct output *output = context;
    buffer_add(&output->text, text, length);
    output_drain(output);
}

void json_init(struct json *json, struct output *output)
{
    *json = (struct json){.generator = yajl_gen_alloc(NULL), .output = output};
    yajl_gen_config(json->generator, yajl_gen_print_callback, print, output);
}

void json_deinit(struct json *json)
{
    if (json->generator)
        yajl_gen_free(json->generator);
    buffer_deinit(&json->scratch);
}

void json_end_line(struct json *json)
{
    yajl_gen_reset(json->generator, "\n");
}

static void add_text(struct json *json, const char *text)
{
    json->scratch.count = 0;
    text_escape(&json->scratch, text, strlen(text), TEXT_UNICODE);
    yajl_gen_string(json->generator, (const uint8_t *)buffer_string(&json->scratch),
                    json->scratch.count);
}

// Leaves `scratch` empty.
static yajl_gen after_key(struct json *json, const char *key)
{
    if (key)
        add_text(json, key);
    json->scratch.count = 0;
    return json->generator;
}

void json_begin_object(struct json *json, const char *key)
{
    yajl_gen_map_open(after_key(json, key));
}

void json_end_object(struct json *json)
{
    yajl_gen_map_close(json->generator);
}

void json_begin_array(struct json *json, const char *key)
{
    yajl_gen_array_open(after_key(json, key));
}

void json_end_array(struct json *json)
{
    yajl_gen_array_close(json->generator);
}

void json_string(struct json *json, const char *key, const char *value)
{
    after_key(json, key);
    add_text(json, value);
}

void json_integer(struct json *json, const char *key, int64_t value)
{
    after_key(json, key);
    buffer_add_decimal(&json->scratch, value);
    yajl_gen_number(json->generator, (const char *)json->scratch.items, json->scratch.count);
}

void json_real(struct json *json, const char *key, double value)
{
    after_key(json, key);
    if (!isfinite(value)) {
        yajl_gen_null(json->generator);
        return;
    }
    buffer_format(&json->scratch, "%.15g", value);
    yajl_gen_number(json->generator, (const char *)json->scratch.items, json->scratch.count);
}

void json_bool(struct json *json, const char *key, bool value)
{
    yajl_gen_bool(after_key(json, key), value);
}

void json_null(struct json *json, const char *key)
{
    yajl_gen_null(after_key(json, key));
}
