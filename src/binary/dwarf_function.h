// Names the function behind a scope, alike for every copy of it, whether inlined or not.
#pragma once

#include "binary/demangle.h"
#include "binary/dwarf_unit.h"
#include "binary/symbol_table.h"

struct function_name {
    const char *name; // NULL if it cannot be read
    const char *file; // or NULL
};

struct function_names {
    struct units *units;
    const struct symbol_table *symbols;
    struct demangler *demangler;
    struct id_map by_entry, symbol_by_entry;
    struct arena storage;
};

void function_names_deinit(struct function_names *names);
const struct function_name *function_names_get(struct function_names *names, struct unit *unit,
                                               const struct scope *scope);
