#include "analyse/pattern.h"

#include <regex.h>

#include "analyse/names.h"

void matches_deinit(struct matches *matches)
{
    vector_deinit(matches);
}

static const char *shortened(struct buffer *room, const char *name)
{
    room->count = 0;
    name_shorten(room, name, strlen(name));
    return buffer_string(room);
}

static void find_exact(const struct profile *profile, const char *name, struct matches *matches)
{
    CLEANUP(buffer_deinit) struct buffer room = {0};
    for (function_id function = 1; function < profile->functions.count; function++) {
        const char *full = function_name(profile, function);
        if (strcmp(full, name) == 0 || strcmp(shortened(&room, full), name) == 0)
            vector_push(matches, function);
    }
}

static bool is_a_name(const struct profile *profile, const char *pattern)
{
    CLEANUP(matches_deinit) struct matches exact = {0};
    find_exact(profile, pattern, &exact);
    return exact.count;
}

struct error *pattern_find(const struct profile *profile, const char *pattern,
                           struct matches *matches)
{
    bool is_plain = is_a_name(profile, pattern);
    regex_t expression;
    int failure = is_plain ? 0 : regcomp(&expression, pattern, REG_EXTENDED | REG_NOSUB);
    if (failure) {
        char cause[128];
        regerror(failure, &expression, cause, sizeof cause);
        return error_create("'%s' is neither a function nor a regular expression: %s", pattern,
                            cause);
    }
    CLEANUP(buffer_deinit) struct buffer room = {0};
    for (function_id function = 1; function < profile->functions.count; function++) {
        const char *full = function_name(profile, function), *name = shortened(&room, full);
        if (is_plain ? strstr(name, pattern) || strcmp(full, pattern) == 0
                     : regexec(&expression, name, 0, NULL, 0) == 0)
            vector_push(matches, function);
    }
    if (!is_plain)
        regfree(&expression);
    return NULL;
}

struct error *pattern_choose(const struct profile *profile, const char *pattern,
                             struct matches *matches)
{
    find_exact(profile, pattern, matches);
    matches->are_exact = matches->count;
    return matches->count ? NULL : pattern_find(profile, pattern, matches);
}
