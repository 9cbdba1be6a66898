// The kernel's list of its symbols, as /proc/kallsyms prints it.
#pragma once

#include "base/buffer.h"
#include "binary/range_index.h"

struct kernel_symbol {
    const char *name;
    const char *module; // "[ext4]", or NULL
};

struct kallsyms {
    struct buffer text;
    struct range_index functions; // values are offsets of names in `text`
};

void kallsyms_deinit(struct kallsyms *list);
// Indexes `text`. No function is found if the kernel hid the addresses.
void kallsyms_parse(struct kallsyms *list);
bool kallsyms_find(const struct kallsyms *list, uint64_t address, struct kernel_symbol *symbol);
