#include "present/flame/attributes.h"

#include <strings.h>

#include "present/flame/side_file.h"

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

void flame_attributes_deinit(struct flame_attributes *attributes)
{
    FOR_EACH (decoration, &attributes->decorations) {
        vector_deinit(&decoration->of_group);
        vector_deinit(&decoration->of_link);
    }
    vector_deinit(&attributes->decorations);
    string_table_deinit(&attributes->names);
    arena_deinit(&attributes->storage);
}

static bool runs_code(const char *key, const char *value)
{
    value += strspn(value, " ");
    return strncasecmp(key, "on", 2) == 0 ||
           (strcmp(key, "href") == 0 &&
            (strncasecmp(value, "javascript:", 11) == 0 || strncasecmp(value, "data:", 5) == 0));
}

// The last value of a key stands, since XML allows only one.
static struct error *set(struct flame_decoration *decoration, bool of_link, const char *key,
                         const char *value)
{
    if (runs_code(key, value))
        return error_create("%s=%s would run code, which a flame graph does not allow", key, value);
    decoration->is_link |= of_link && strcmp(key, "href") == 0;
    __auto_type list = of_link ? &decoration->of_link : &decoration->of_group;
    FOR_EACH (attribute, list) {
        if (strcmp(attribute->key, key) == 0) {
            attribute->value = value;
            return NULL;
        }
    }
    vector_push(list, {key, value});
    return NULL;
}

static struct error *set_list(struct flame_decoration *decoration, bool of_link, char *text)
{
    while (*(text += strspn(text, " "))) {
        char *key = text, *equals = key + strspn(key, LETTERS "0123456789_-");
        bool is_quoted = *equals == '=' && (equals[1] == '"' || equals[1] == '\'');
        char *end = is_quoted ? strchr(equals + 2, equals[1]) : NULL;
        if (!end || !strspn(key, LETTERS) || strncasecmp(key, "xml", 3) == 0)
            return error_create("expected KEY=\"VALUE\" at '%s'", text);
        *equals = *end = '\0';
        TRY(set(decoration, of_link, key, equals + 2));
        text = end + 1;
    }
    return NULL;
}

static struct error *read_field(struct flame_decoration *decoration, char *field)
{
    const char *key = strsep(&field, "=");
    if (!field)
        return error_create("expected KEY=VALUE at '%s'", key);
    if (strcmp(key, "title") == 0) {
        decoration->title = field;
        return NULL;
    }
    if (strcmp(key, "id") == 0 || strcmp(key, "class") == 0)
        return set(decoration, false, key, field);
    if (strcmp(key, "href") == 0 || strcmp(key, "target") == 0)
        return set(decoration, true, key, field);
    if (strcmp(key, "g_extra") == 0 || strcmp(key, "a_extra") == 0)
        return set_list(decoration, *key == 'a', field);
    return error_create("'%s' is none of title, href, target, id, class, g_extra and a_extra", key);
}

static struct error *read_line(void *context, char *line)
{
    struct flame_attributes *attributes = context;
    char *rest = arena_copy_text(&attributes->storage, line, strlen(line));
    const char *name = strsep(&rest, "\t");
    uint32_t index = string_table_intern(&attributes->names, name, strlen(name));
    vector_extend(&attributes->decorations, index + 1);
    struct flame_decoration *decoration = &attributes->decorations.items[index];
    TRY(set(decoration, true, "target", "_top"));
    for (char *field; (field = strsep(&rest, "\t"));)
        if (*field)
            TRY(read_field(decoration, field));
    return NULL;
}

struct error *flame_attributes_read(struct flame_attributes *attributes, const char *path)
{
    return side_file_read(path, read_line, attributes);
}

const struct flame_decoration *flame_attributes_find(const struct flame_attributes *attributes,
                                                     const char *name, size_t length)
{
    uint32_t index = string_table_find(&attributes->names, name, length);
    return index == NOT_FOUND ? NULL : &attributes->decorations.items[index];
}
