// Translates the instruction that ends a block.
#pragma once

#include "translate/emit.h"

// For the current instruction, which is the last.
void emit_ending(struct translation *translation);
