// The functions in a module's ELF symbol tables, by address.
#pragma once

#include "binary/elf_symbols.h"
#include "binary/range_index.h"

struct symbol_table {
    // A range's value counts through the entries of all the sources.
    VECTOR(struct elf_symbols) sources;
    size_t entry_count;
    struct range_index sized;
    struct range_index labels; // symbols with no size, each to the end of its section
    bool has_locals;           // so a gap between symbols hides no function
    // Finding the function that a piece belongs to takes a pass over all symbols.
    const char *last_piece, *last_whole;
};

void symbol_table_deinit(struct symbol_table *table);
// Adds the image's table of that type; false if it has none. The image must outlive the table.
bool symbol_table_add(struct symbol_table *table, const struct image *image, uint32_t type);
// The mangled name, the most public of its aliases, or NULL. The unwind entries of `code` show
// where a symbol with no size ends.
const char *symbol_table_find(struct symbol_table *table, const struct image *code,
                              uint64_t address);
// The same for a symbol with a size that starts just there.
const char *symbol_table_starting_at(const struct symbol_table *table, uint64_t address);

// The extent of the unwind entry that covers an address.
bool find_unwind_entry(const struct image *image, uint64_t address, struct range *entry);
