// Unwind rules for Go, from its runtime's own table. Stripping leaves that table, and unlike Go's
// .debug_frame it marks where stacks begin and where the runtime changes to another.
#pragma once

#include "binary/go_table.h"
#include "unwind/rule.h"

// RULE_NONE if the table does not cover the ELF address.
struct rule go_rule(const struct go_table *table, uint64_t address);
