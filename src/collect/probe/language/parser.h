// From D text to syntax trees.
#pragma once

#include "collect/probe/language/syntax.h"

// Adds the source's clauses, declarations and options to the script. The source must outlive it.
MUST_USE struct error *parse_script(struct script *script, const struct source *source);
// For the library and for providers: definitions, and declarations, which go into the script.
MUST_USE struct error *parse_definitions(struct script *script, const struct source *source,
                                         struct definitions *definitions);
void script_deinit(struct script *script);
