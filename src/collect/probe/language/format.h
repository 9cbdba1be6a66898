// The formats of printf() and printa(), cut into pieces once.
#pragma once

#include "collect/probe/storage.h"

#include "base/error.h"

#define FORMAT_MAX_WIDTH 4096
#define FORMAT_ABSENT (-1)
#define FORMAT_FROM_ARGUMENT (-2)

// Some text, and then a conversion unless `letter` is 0.
struct conversion {
    const char *text;
    uint32_t length;
    char letter;
    char flags[8];
    bool is_aggregate; // with `@`
    int width, precision;
    uint32_t size; // that `h` or `l` asks for, or 0 for the argument's own
};

struct format {
    const struct conversion *items;
    size_t count;
};

MUST_USE struct error *format_parse(struct arena *arena, const char *text, struct format *format);
