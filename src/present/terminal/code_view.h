// The browser's page for one function's source and machine code.
#pragma once

#include "present/listing.h"

// Returns when the user leaves it. It fails if there is nothing to show, and says why.
MUST_USE struct error *code_view_run(const struct study *study, struct annotator *annotator,
                                     function_id function, enum listing_view view);
