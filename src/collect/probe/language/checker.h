// The type checker: from a script and its hooks to a plan.
#pragma once

#include "collect/probe/language/kernel_types.h"
#include "collect/probe/plan.h"

// `surroundings` has the definitions that library.d expects from outside.
MUST_USE struct error *check_script(struct script *script, const struct hooks *hooks,
                                    const char *surroundings, struct kernel_types *kernel,
                                    struct plan *plan);
