// What a module's DWARF says about an address: the inlined calls, files and lines.
#pragma once

#include "binary/demangle.h"
#include "binary/symbol_table.h"
#include "binary/symbols.h"

struct debug_info;

// `shared` is dwz's file, or NULL. All four must outlive it.
struct debug_info *debug_info_create(const struct image *image, const struct image *shared,
                                     const struct symbol_table *symbols,
                                     struct demangler *demangler);
void debug_info_destroy(struct debug_info *info);

// Adds the calls, if a unit covers the address. The first has no function if DWARF knows only
// the line, as for assembly.
void debug_info_locate(struct debug_info *info, uint64_t address, struct location *location);
