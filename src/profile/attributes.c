#include "profile/profile.h"

static attribute_id prepend(struct profile *profile, attribute_id next, const char *key,
                            struct attribute attribute)
{
    attribute.next = next;
    attribute.key = profile_string(profile, key);
    return table_intern(&profile->attributes, attribute);
}

attribute_id profile_integer(struct profile *profile, attribute_id next, const char *key,
                             int64_t value)
{
    return prepend(profile, next, key,
                   (struct attribute){.type = ATTRIBUTE_INTEGER, .integer = value});
}

attribute_id profile_real(struct profile *profile, attribute_id next, const char *key, double value)
{
    return prepend(profile, next, key, (struct attribute){.type = ATTRIBUTE_REAL, .real = value});
}

attribute_id profile_label(struct profile *profile, attribute_id next, const char *key,
                           const char *value)
{
    return prepend(
        profile, next, key,
        (struct attribute){.type = ATTRIBUTE_STRING, .string = profile_string(profile, value)});
}

attribute_id profile_stack_attribute(struct profile *profile, attribute_id next, const char *key,
                                     stack_id value)
{
    return prepend(profile, next, key, (struct attribute){.type = ATTRIBUTE_STACK, .stack = value});
}

const struct attribute *profile_find_attribute(const struct profile *profile, attribute_id list,
                                               const char *key)
{
    for (; list; list = profile->attributes.items[list].next)
        if (strcmp(profile_text(profile, profile->attributes.items[list].key), key) == 0)
            return &profile->attributes.items[list];
    return NULL;
}

void profile_set_text(struct profile *profile, const char *property, const char *value)
{
    vector_push(&profile->properties, profile_label(profile, 0, property, value));
}

void profile_set_integer(struct profile *profile, const char *property, int64_t value)
{
    vector_push(&profile->properties, profile_integer(profile, 0, property, value));
}

static const struct attribute *find_property(const struct profile *profile, const char *key)
{
    const struct attribute *found = NULL;
    for (size_t i = profile->properties.count; !found && i-- > 0;)
        found = profile_find_attribute(profile, profile->properties.items[i], key);
    return found;
}

const char *profile_get_text(const struct profile *profile, const char *property)
{
    const struct attribute *found = find_property(profile, property);
    return profile_text(profile, found ? found->string : 0);
}

int64_t profile_get_integer(const struct profile *profile, const char *property, int64_t otherwise)
{
    const struct attribute *found = find_property(profile, property);
    return found && found->type == ATTRIBUTE_INTEGER ? found->integer : otherwise;
}
