// The stubs through which a module calls functions of other modules.
#pragma once

#include "binary/symbol_table.h"

// The symbol that the stub at an address leads to, or NULL. `symbols` names the functions that
// the loader picks at run time, such as memcpy inside libc.
const char *plt_target(const struct image *image, const struct symbol_table *symbols,
                       uint64_t address);
