// The last resort for a file that is gone: what a running process still has of it in memory.
// That is its code, its unwind tables and its dynamic symbols.
#pragma once

#include "machine/mapped_file.h"

struct image *loaded_image_copy(const struct mapped_file *file, const char *name);
