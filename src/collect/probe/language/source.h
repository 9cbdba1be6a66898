// D text, and places in it.
#pragma once

#include <stdarg.h>

#include "base/error.h"

struct source {
    const char *name; // a file's path, or "-n"
    const char *text;
    bool is_file;
    bool is_internal;       // sonde's own, which may use names that start with two underscores
    unsigned omitted_parts; // at the right of its probe descriptions
};

struct place {
    const struct source *source;
    uint32_t line, column;
};

// "NAME, line 3, column 7: MESSAGE". Both pass NULL through.
struct error *error_at(struct place place, struct error *error);
// Keeps the first complaint, so that a pass need not stop where it meets a fault.
void complain_at(struct error **first, struct place place, const char *format, va_list arguments)
    __attribute__((format(printf, 3, 0)));
