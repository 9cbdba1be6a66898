#include "binary/kallsyms.h"

// The list has no sizes: a function ends where the next symbol starts, unless that is so far off
// that code which has no symbol may lie between.
#define FUNCTION_MAX_SIZE (128 * KIB)

void kallsyms_deinit(struct kallsyms *list)
{
    buffer_deinit(&list->text);
    vector_deinit(&list->functions);
}

// "ffffffffc0a01000 t ext4_read\t[ext4]"
static void parse_line(struct kallsyms *list, char *line)
{
    char *rest;
    uint64_t address = strtoull(line, &rest, 16);
    if (!address || rest[0] != ' ' || !rest[1] || rest[2] != ' ')
        return;
    range_index_add(&list->functions, address, address + FUNCTION_MAX_SIZE,
                    rest + 3 - (char *)list->text.items);
}

void kallsyms_parse(struct kallsyms *list)
{
    char *rest = (char *)buffer_string(&list->text);
    for (char *end; (end = strchr(rest, '\n')); rest = end + 1) {
        *end = '\0';
        parse_line(list, rest);
    }
    range_index_sort(&list->functions);
}

static bool is_function(const char *name)
{
    return strchr("tTwW", name[-2]) && strcmp(name, "_etext") != 0 &&
           strcmp(name, "_einittext") != 0;
}

const char *kallsyms_find(const struct kallsyms *list, uint64_t address)
{
    const struct range *range = range_index_floor(&list->functions, address);
    if (!range || address >= range->end)
        return NULL;
    // The kernel lists the best of several aliases first.
    while (range != list->functions.items && range[-1].start == range->start)
        range--;
    const char *name = (const char *)list->text.items + range->value;
    return is_function(name) ? name : NULL;
}
