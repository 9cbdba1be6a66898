// The kernel's list of its symbols, as /proc/kallsyms prints it.
#pragma once

#include "base/buffer.h"
#include "binary/range_index.h"

struct kallsyms {
    struct buffer text;
    struct range_index functions; // values are offsets of names in `text`
};

void kallsyms_deinit(struct kallsyms *list);
// Indexes `text`. No function is found if the kernel hid the addresses.
void kallsyms_parse(struct kallsyms *list);
// "name" or "name\t[module]", or NULL.
const char *kallsyms_find(const struct kallsyms *list, uint64_t address);
