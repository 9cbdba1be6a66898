// Traces a repeated string instruction, from the registers that it is about to run with.
#pragma once

#include "translate/emit.h"
#include "translate/tools/cache_work.h"

// The accesses before it must have been committed.
void string_emit_trace(struct translation *translation, const struct instruction *instruction,
                       const struct work *work, bool is_first_access);
