// What happens as a block is entered: the trace gets room for it, and its code is fetched.
#pragma once

#include "translate/emit.h"
#include "wire/accesses.h"

void entry_configure(const struct trace_settings *settings);
// `record` is the block's, as `struct traced_block` has it.
void entry_emit(struct translation *translation, uint32_t record, bool has_accesses);
