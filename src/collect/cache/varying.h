// Instructions whose work depends on registers: masks, gathers and scatters, and `rep`.
#pragma once

#include "collect/cache/core.h"

// Simulates the `struct varying_access` at `words`, and returns how many of them it took.
size_t varying_run(struct core *core, uint64_t address, unsigned element_size,
                   struct ledger_key key, const uint64_t *words, size_t word_count);
