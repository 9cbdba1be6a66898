// Reads the small files that go with a flame graph, which have a line for each name.
#pragma once

#include "base/error.h"

// Calls `use` for each line that is not blank. The line has no end, and `use` may change it.
// An error gets the file's name and the line's number put before it.
MUST_USE struct error *
side_file_read(const char *path, struct error *(*use)(void *context, char *line), void *context);
