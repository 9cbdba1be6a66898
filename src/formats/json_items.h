// Reads JSON that is a long list, or an object of long lists, one item at a time.
#pragma once

#include "base/error.h"
#include "formats/slice.h"

#define JSON_MAX_DEPTH 256
#define JSON_MAX_ITEM_VALUES (16 * 1024 * 1024)

enum json_type {
    JSON_NULL,
    JSON_BOOL,
    JSON_NUMBER,
    JSON_STRING,
    JSON_ARRAY,
    JSON_OBJECT,
};

// What a container holds follows it in memory.
struct json_value {
    enum json_type type;
    uint32_t size;     // in values, itself included
    struct slice key;  // empty outside an object
    struct slice text; // of a scalar: a string decoded, anything else as it is written
};

#define JSON_FOR_EACH(member, container)                                                           \
    for (const struct json_value *member = (container) + 1;                                        \
         member < (container) + (container)->size; member += member->size)

// Stands for a member that is not there: a null with no text.
extern const struct json_value json_absent;

// `json_absent` if there is none.
const struct json_value *json_member(const struct json_value *object, const char *key);
// A number, or a string that holds one, times 10 to the power `decimals` (at most 9). It is exact
// where it has no exponent. False if it is something else, or beyond 2^62 either way.
bool json_fixed(const struct json_value *value, unsigned decimals, int64_t *number);
double json_double(const struct json_value *value);

// `section` is the key of the list or object that holds the item, and empty in a bare list.
// The item lasts until the call returns.
typedef struct error *json_item_handler(void *context, struct slice section,
                                        const struct json_value *item);

// Text that stops early gives its whole items. `*cut_short` tells of that, except for a bare list
// that only lacks its closing bracket.
MUST_USE struct error *json_items_read(struct slice text, json_item_handler *handle, void *context,
                                       bool *cut_short);
