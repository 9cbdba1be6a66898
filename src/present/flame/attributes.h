// The links and other attributes that a file gives to the frames of some functions.
//
// A line has a name and then KEY=VALUE fields, all between tabs. The keys are title, href, target,
// id, class, and g_extra and a_extra, whose values are lists of further XML attributes.
#pragma once

#include "base/error.h"
#include "base/string_table.h"

struct flame_attribute {
    const char *key, *value; // the key is a valid XML name; the value is plain text
};

struct flame_decoration {
    const char *title;
    bool is_link;
    VECTOR(struct flame_attribute) of_group, of_link;
};

struct flame_attributes {
    struct string_table names;
    VECTOR(struct flame_decoration) decorations; // by name
    struct arena storage;
};

// It refuses attributes that would run code.
MUST_USE struct error *flame_attributes_read(struct flame_attributes *attributes, const char *path);
void flame_attributes_deinit(struct flame_attributes *attributes);
// NULL for a name that has none.
const struct flame_decoration *flame_attributes_find(const struct flame_attributes *attributes,
                                                     const char *name, size_t length);
