#include "collect/probe/language/options.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/text.h"
#include "collect/probe/storage.h"

#define FIELD(name) offsetof(struct script_options, name)
#define GIB (1024 * MIB)

const struct script_options default_script_options = {
    .string_size = 256,
    .aggregation_size = 4 * MIB,
    .variable_size = 4 * MIB,
    .kernel_frames = 64,
    .user_frames = 100000,
    .user_stack_size = 256 * KIB,
    .stack_indent = 14,
};

static const struct known_option {
    const char *name;
    size_t offset;
    uint64_t least, most; // a flag has neither
} known_options[] = {
    {"quiet", FIELD(quiet)},
    {"flowindent", FIELD(flow_indent)},
    {"defaultargs", FIELD(default_arguments)},
    {"zdefs", FIELD(allow_no_match)},
    {"aggsortkey", FIELD(sort_by_key)},
    {"aggsortrev", FIELD(sort_reversed)},
    {"aggsortpos", FIELD(sort_column), 0, 64},
    {"aggsortkeypos", FIELD(sort_key), 0, 64},
    {"strsize", FIELD(string_size), 16, 4 * KIB},
    {"bufsize", FIELD(buffer_size), 4 * KIB, GIB},
    {"aggsize", FIELD(aggregation_size), KIB, GIB},
    {"dynvarsize", FIELD(variable_size), KIB, GIB},
    {"stackframes", FIELD(kernel_frames), 1, 127},
    {"ustackframes", FIELD(user_frames), 1, 100000},
    {"ustacksize", FIELD(user_stack_size), 4 * KIB, 4 * MIB},
    {"stackindent", FIELD(stack_indent), 0, 100},
};

// sonde reads its buffers as they fill, and never minds what these allow or tune.
static const char *const needless_options[] = {"switchrate", "aggrate",    "statusrate",
                                               "cleanrate",  "bufresize",  "argref",
                                               "temporal",   "destructive"};

static bool parse_size(const char *text, uint64_t *size)
{
    static const char units[] = "kmg";
    char *end;
    *size = strtoull(text, &end, 10);
    const char *unit = *end ? strchr(units, tolower((unsigned char)*end)) : NULL;
    if (end == text || *size > UINT32_MAX)
        return false;
    if (unit)
        *size <<= 10 * (unit - units + 1);
    return !end[unit != NULL];
}

static struct error *set(struct script_options *options, const struct known_option *option,
                         const char *value)
{
    uint64_t number = 1;
    if (!option->most && value)
        return error_create("the option %s takes no value", option->name);
    if (option->most &&
        (!value || !parse_size(value, &number) || number < option->least || number > option->most))
        return error_create("the option %s takes a number from %" PRIu64 " to %" PRIu64
                            ", which may end in k, m or g",
                            option->name, option->least, option->most);
    memcpy((char *)options + option->offset, &number, sizeof number);
    options->string_size = round_to_words(options->string_size);
    return NULL;
}

struct error *script_options_set(struct script_options *options, const char *setting)
{
    AUTO_FREE char *name = string_copy(setting);
    char *value = name;
    strsep(&value, "=");
    for (size_t i = 0; i < ARRAY_LENGTH(needless_options); i++)
        if (is_same(name, needless_options[i]))
            return NULL;
    const char *near = NULL;
    for (size_t i = 0; i < ARRAY_LENGTH(known_options); i++) {
        if (is_same(name, known_options[i].name))
            return set(options, &known_options[i], value);
        if (text_distance(name, known_options[i].name) <= 2)
            near = known_options[i].name;
    }
    struct error *error = error_create("there is no D option '%s'", name);
    return near ? error_advise(error, "did you mean %s?", near) : error;
}
