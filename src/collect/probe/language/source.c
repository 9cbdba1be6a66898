#include "collect/probe/language/source.h"

#include "base/memory.h"

struct error *error_at(struct place place, struct error *error)
{
    return error_wrap(error, "%s, line %u, column %u", place.source->name, place.line,
                      place.column);
}

void complain_at(struct error **first, struct place place, const char *format, va_list arguments)
{
    if (*first)
        return;
    AUTO_FREE char *message = string_vformat(format, arguments);
    *first = error_at(place, error_create("%s", message));
}
