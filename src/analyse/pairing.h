// Finds each function of one profile in the other.
//
// Functions are paired by name, so that a program may be renamed or moved; by module too where a
// profile has the name in several. Unnamed code is paired by address only within the same build:
// otherwise all that of a module counts as one function, `module+?`.
#pragma once

#include "analyse/difference.h"

// Adds the difference's `functions`, with their names and costs.
void pairing_add_functions(struct difference *difference, struct difference_options options);
