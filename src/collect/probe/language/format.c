#include "collect/probe/language/format.h"

static int parse_width(const char **at, int otherwise)
{
    if (**at == '*') {
        ++*at;
        return FORMAT_FROM_ARGUMENT;
    }
    if (**at < '0' || **at > '9')
        return otherwise;
    unsigned long width = strtoul(*at, (char **)at, 10);
    return (int)MIN(width, FORMAT_MAX_WIDTH);
}

// The `@` may stand anywhere among the flags, the width and the size.
static void accept_aggregate(const char **at, struct conversion *conversion)
{
    conversion->is_aggregate |= **at == '@';
    *at += **at == '@';
}

static struct error *parse_conversion(const char **at, struct conversion *conversion)
{
    const char *start = (*at)++;
    for (; **at && strchr("-+ #0'@?", **at); ++*at) {
        conversion->is_aggregate |= **at == '@';
        if (!strchr("'@?", **at) && !strchr(conversion->flags, **at))
            conversion->flags[strlen(conversion->flags)] = **at;
    }
    conversion->width = parse_width(at, (*at)[-1] == '?' ? 16 : FORMAT_ABSENT);
    conversion->precision = FORMAT_ABSENT;
    if (**at == '.') {
        ++*at;
        conversion->precision = parse_width(at, 0);
    }
    accept_aggregate(at, conversion);
    for (; **at && strchr("hlLjzt", **at); ++*at)
        conversion->size = **at != 'h' ? 8 : conversion->size ? 1 : 2;
    accept_aggregate(at, conversion);
    conversion->letter = **at;
    if (!**at || !strchr("diuoxXpcsSYaAk%", **at))
        return error_create("'%.*s' is no conversion that D knows", (int)(*at - start + 1), start);
    ++*at;
    return NULL;
}

struct error *format_parse(struct arena *arena, const char *text, struct format *format)
{
    AUTO_VECTOR(struct conversion) conversions = {0};
    while (*text) {
        struct conversion conversion = {text, strcspn(text, "%")};
        text += conversion.length;
        if (*text)
            TRY(parse_conversion(&text, &conversion));
        if (conversion.letter == '%')
            conversion = (struct conversion){conversion.text, conversion.length + 1};
        vector_push(&conversions, conversion);
    }
    *format = (struct format){KEEP_ITEMS(arena, &conversions), conversions.count};
    return NULL;
}
