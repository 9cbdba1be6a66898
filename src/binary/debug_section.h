// The .debug_* sections, which may be compressed.
#pragma once

#include "binary/image.h"

// `name` is what follows ".debug_". NULL if there is none.
const struct section *debug_section_find(const struct image *image, const char *name);
bool debug_section_is_packed(const struct section *section);
// Its plain bytes, which lie in the file or in `storage`; empty if it is missing or damaged.
struct bytes debug_section_load(const struct image *image, const char *name, struct arena *storage);
