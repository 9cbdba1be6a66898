#include "formats/json_items.h"

#include <math.h>
#include <yajl/yajl_parse.h>

#include "base/arena.h"
#include "base/buffer.h"

#define FIXED_LIMIT (INT64_C(1) << 62)

static const char nothing[] = "";
const struct json_value json_absent = {JSON_NULL, 1, {nothing, nothing}, {nothing, nothing}};

struct reader {
    struct slice text;
    json_item_handler *handle;
    void *context;
    struct error *failure;

    size_t depth, item_depth; // items lie at depth 1 of a bare list, and at depth 2 of an object
    struct slice section, key;
    struct buffer section_text;
    VECTOR(struct json_value) values; // of the item being read
    uint32_t open[JSON_MAX_DEPTH];    // by depth: the container among them
    struct arena decoded;
};

const struct json_value *json_member(const struct json_value *object, const char *key)
{
    struct slice wanted = slice_of(key);
    JSON_FOR_EACH (member, object)
        if (slice_equals(member->key, wanted))
            return member;
    return &json_absent;
}

double json_double(const struct json_value *value)
{
    char text[64] = "", *end;
    memcpy(text, value->text.start, MIN(slice_length(value->text), sizeof text - 1));
    double number = strtod(text, &end);
    return end != text && !*end ? number : NAN;
}

bool json_fixed(const struct json_value *value, unsigned decimals, int64_t *number)
{
    static const uint32_t powers[] = {1,      10,      100,      1000,      10000,
                                      100000, 1000000, 10000000, 100000000, 1000000000};
    struct slice text = value->text;
    bool negative = slice_take(&text, "-");
    uint64_t whole;
    if (!slice_take_number(&text, 10, &whole))
        return false;
    __uint128_t size = (__uint128_t)whole * powers[decimals];
    if (slice_take(&text, "."))
        size += (slice_take_billionths(&text) + powers[9 - decimals] / 2) / powers[9 - decimals];
    if (!slice_is_empty(text)) {
        double scaled = fabs(json_double(value)) * powers[decimals];
        size = scaled < FIXED_LIMIT ? llround(scaled) : FIXED_LIMIT;
    }
    if (size >= FIXED_LIMIT)
        return false;
    *number = negative ? -(int64_t)size : (int64_t)size;
    return true;
}

// YAJL points into the input, except for a string with escapes.
static struct slice lasting(struct reader *reader, const void *start, size_t length)
{
    const char *text = start;
    if (UNLIKELY((uintptr_t)text - (uintptr_t)reader->text.start > slice_length(reader->text)))
        text = arena_copy_text(&reader->decoded, text, length);
    return (struct slice){text, text + length};
}

static bool finish_item(struct reader *reader)
{
    reader->failure = reader->handle(reader->context, reader->section, reader->values.items);
    reader->values.count = 0;
    if (reader->decoded.slabs)
        arena_deinit(&reader->decoded);
    return !reader->failure;
}

static inline bool add_value(struct reader *reader, enum json_type type, struct slice text)
{
    if (UNLIKELY(reader->values.count == JSON_MAX_ITEM_VALUES)) {
        reader->failure =
            error_create("an event has more than the limit of %d values", JSON_MAX_ITEM_VALUES);
        return false;
    }
    vector_push(&reader->values, {type, 1, reader->key, text});
    reader->key = json_absent.key;
    return true;
}

static inline int add_scalar(struct reader *reader, enum json_type type, struct slice text)
{
    if (reader->depth < reader->item_depth)
        return true;
    return add_value(reader, type, text) &&
           (reader->depth > reader->item_depth || finish_item(reader));
}

static int on_null(void *reader)
{
    return add_scalar(reader, JSON_NULL, json_absent.text);
}

static int on_bool(void *reader, int value)
{
    return add_scalar(reader, JSON_BOOL, slice_of(value ? "true" : "false"));
}

static int on_number(void *reader, const char *text, size_t length)
{
    return add_scalar(reader, JSON_NUMBER, lasting(reader, text, length));
}

static int on_string(void *reader, const unsigned char *text, size_t length)
{
    return add_scalar(reader, JSON_STRING, lasting(reader, text, length));
}

static int on_key(void *context, const unsigned char *text, size_t length)
{
    struct reader *reader = context;
    if (LIKELY(reader->depth >= reader->item_depth)) {
        reader->key = lasting(reader, text, length);
        return true;
    }
    reader->section_text.count = 0;
    buffer_add(&reader->section_text, text, length);
    reader->section = slice_of(buffer_string(&reader->section_text));
    return true;
}

static int open_container(struct reader *reader, enum json_type type)
{
    if (reader->depth == JSON_MAX_DEPTH) {
        reader->failure = error_create("it nests deeper than the limit of %d", JSON_MAX_DEPTH);
        return false;
    }
    if (!reader->depth)
        reader->item_depth = type == JSON_ARRAY ? 1 : 2;
    reader->open[reader->depth] = reader->values.count;
    return reader->depth++ < reader->item_depth || add_value(reader, type, json_absent.text);
}

static int on_object(void *reader)
{
    return open_container(reader, JSON_OBJECT);
}

static int on_array(void *reader)
{
    return open_container(reader, JSON_ARRAY);
}

static int on_close(void *context)
{
    struct reader *reader = context;
    if (--reader->depth < reader->item_depth)
        return true;
    uint32_t container = reader->open[reader->depth];
    reader->values.items[container].size = reader->values.count - container;
    return reader->depth > reader->item_depth || finish_item(reader);
}

static struct error *describe_syntax_error(yajl_handle parser, struct slice text)
{
    size_t offset = MIN(yajl_get_bytes_consumed(parser), slice_length(text)), line = 1;
    for (size_t i = 0; i < offset; i++)
        line += text.start[i] == '\n';
    unsigned char *cause = yajl_get_error(parser, false, NULL, 0);
    struct error *error = error_create("its JSON is broken in line %zu, at byte %zu: %.*s", line,
                                       offset, (int)strcspn((char *)cause, "\n"), cause);
    yajl_free_error(parser, cause);
    return error;
}

static void drop_blanks(struct slice *text)
{
    while (slice_drop_spaces(text) || slice_drop(text, "\n"))
        continue;
}

// Programs that log a bare list put a comma after each item, and some then close the list.
static struct slice without_last_comma(struct slice text)
{
    struct slice rest = text;
    drop_blanks(&rest);
    slice_drop(&rest, "]");
    drop_blanks(&rest);
    return slice_drop(&rest, ",") ? rest : text;
}

struct error *json_items_read(struct slice text, json_item_handler *handle, void *context,
                              bool *cut_short)
{
    static const yajl_callbacks callbacks = {
        .yajl_null = on_null,
        .yajl_boolean = on_bool,
        .yajl_number = on_number,
        .yajl_string = on_string,
        .yajl_map_key = on_key,
        .yajl_start_map = on_object,
        .yajl_end_map = on_close,
        .yajl_start_array = on_array,
        .yajl_end_array = on_close,
    };
    text = without_last_comma(text);
    struct reader reader = {text, handle, context, .item_depth = 1};
    reader.section = reader.key = json_absent.key;
    yajl_handle parser = yajl_alloc(&callbacks, NULL, &reader);
    yajl_config(parser, yajl_dont_validate_strings, true);
    yajl_config(parser, yajl_allow_comments, true);
    if (yajl_parse(parser, (const uint8_t *)text.start, slice_length(text)) == yajl_status_error)
        reader.failure = describe_syntax_error(parser, text);
    *cut_short = reader.depth > (reader.item_depth == 1);
    yajl_free(parser);
    buffer_deinit(&reader.section_text);
    vector_deinit(&reader.values);
    arena_deinit(&reader.decoded);
    return reader.failure;
}
