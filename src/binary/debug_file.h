// Finds the files that hold what was stripped from a module. Each function returns an image that
// the caller destroys, or NULL. A file counts only if its build ID or checksum matches.
#pragma once

#include "binary/symbols.h"

bool image_has_dwarf(const struct image *image);

// The richest separate debug file, if it is richer than the module itself.
struct image *debug_file_find(const struct image *module, const struct debug_search *search);
// The richest program or debug file for a module that is not at hand.
struct image *debug_file_find_by_id(const char *build_id, const char *path,
                                    const struct debug_search *search);
// The file into which dwz moved the DWARF that `debug` shares with others.
struct image *debug_file_find_shared(const struct image *debug, int root_fd,
                                     const struct debug_search *search);
// MiniDebugInfo: a compressed file of symbols inside the module.
struct image *debug_file_embedded(const struct image *module);
