// One compilation unit, walked once into a small index of its functions.
#pragma once

#include <elfutils/libdw.h>

#include "base/arena.h"
#include "base/id_map.h"
#include "binary/range_index.h"

// A function, an inlined call, or something that qualifies a name: a namespace or a type.
struct scope {
    void *entry;     // the address of its debugging entry
    uint32_t parent; // 0 at the top
    uint32_t tag;
};

struct unit {
    Dwarf_Die root;     // of the entries, which split DWARF keeps in a .dwo file
    Dwarf_Die skeleton; // the root that has the lines; the same unless it is split
    bool is_walked, has_known_symbols;
    VECTOR(struct scope) scopes; // in the order of the file, from 1
    struct range_index code;     // values are scopes
    // The linker leaves the lines of discarded code at address 0, and libdw mixes them with those
    // of the real code up to here.
    uint64_t discarded_end;
    VECTOR(const char *) paths; // by file number, as far as they were asked for
};

// Those of one module, made on first use.
struct units {
    struct id_map by_handle;
    VECTOR(struct unit *) all;
    struct arena storage;
    uint64_t code_start; // ranges below it describe code that the linker discarded
};

void units_deinit(struct units *units);
// NULL if it is damaged.
struct unit *units_get(struct units *units, Dwarf_CU *handle);

// Adds the ranges of an entry's code; false if it has none.
bool units_add_ranges(const struct units *units, Dwarf_Die *entry, struct range_index *index,
                      uint32_t value);

// Fills in `scopes` and `code`, unless that is done.
void unit_walk(struct units *units, struct unit *unit);
// The scope that encloses a scope's entry, or NULL.
const struct scope *unit_parent_of(struct units *units, struct unit *unit, const Dwarf_Die *entry);

static inline Dwarf_Die unit_entry(const struct unit *unit, const struct scope *scope)
{
    return (Dwarf_Die){.addr = scope->entry, .cu = unit->root.cu};
}

// The path of a file of the line table, or NULL. It lasts as long as `units`.
const char *unit_path(struct units *units, struct unit *unit, uint64_t number);
// The same for an attribute that holds a file's number, or is NULL.
const char *units_path_in(struct units *units, Dwarf_Attribute *attribute);
