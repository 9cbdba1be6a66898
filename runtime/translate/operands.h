// The program's instructions in their new place.
#pragma once

#include "translate/emit.h"

// The current one, unchanged unless an operand is relative to RIP.
void emit_copy(struct translation *translation);
// Loads where the current jump or call goes into RAX, which must be borrowed and still untouched.
void emit_computed_target(struct translation *translation);
