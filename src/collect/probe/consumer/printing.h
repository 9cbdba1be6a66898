// Values as text, laid out as dtrace lays them out.
#pragma once

#include "collect/probe/consumer/value.h"

struct printer {
    struct buffer *into;
    struct stacks *stacks;
    const struct script_options *options;
};

// One conversion of a format, without the text before it.
void print_conversion(const struct printer *printer, struct conversion conversion,
                      struct value value);
// A whole format of printf(), whose values the checker has counted.
void print_formatted(const struct printer *printer, struct format format,
                     const struct value *values);
void print_traced(const struct printer *printer, struct value value);
void print_key(const struct printer *printer, struct value value);
