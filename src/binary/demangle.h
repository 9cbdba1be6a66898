// From a symbol's name to its function's: C++ and Rust names are demangled, without return types
// and hashes, and what compilers and linkers append (`.cold`, `.isra.0`, `@@GLIBC_2.34`) is
// dropped.
#pragma once

#include "base/arena.h"
#include "base/buffer.h"
#include "base/id_map.h"

bool is_mangled(const char *symbol);
// Replaces what the buffer holds, and returns that as a string.
const char *demangle(const char *symbol, struct buffer *name);
// The length of a symbol's name without what was appended.
size_t symbol_stem_length(const char *symbol);

// Demangles each string once. It knows them by their address, so they must not move.
struct demangler {
    struct id_map names;
    struct arena storage;
    struct buffer scratch;
};

void demangler_deinit(struct demangler *demangler);
// The result lasts as long as the demangler.
const char *demangler_name(struct demangler *demangler, const char *symbol);
