// For files that know a function only by its name.
#pragma once

#include "formats/slice.h"
#include "profile/profile.h"

static inline uint32_t function_flags_of_name(struct slice name)
{
    if (slice_is(name, MARKER_TRUNCATED) || slice_is(name, MARKER_IDLE) ||
        slice_is(name, MARKER_UNSAMPLED) || slice_is(name, MARKER_HOOKS))
        return FUNCTION_MARKER;
    uint64_t address;
    bool is_unnamed = slice_is(name, "[unknown]") ||
                      (slice_take(&name, "0x") && slice_to_number(name, 16, &address));
    return is_unnamed ? FUNCTION_UNNAMED : 0;
}

static inline uint32_t function_flags_of(const struct profile *profile, string_id name)
{
    struct interned_string string = profile->strings.items[name];
    return function_flags_of_name((struct slice){string.text, string.text + string.length});
}
