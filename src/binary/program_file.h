// Finds the program or library behind a module of a recording that was made earlier, or elsewhere.
#pragma once

#include "binary/symbols.h"

struct program_search {
    const char *binary; // a file that the user named, or NULL
    struct debug_search debug;
    char binary_id[BUILD_ID_TEXT_SIZE];
};

// It fails if the binary or a directory cannot be read. Call program_search_deinit() even then.
MUST_USE struct error *program_search_init(struct program_search *search, const char *binary,
                                           struct debug_search debug);
void program_search_deinit(struct program_search *search);

// A file with that build ID and with code in it: the user's, the one at `path`, or the copy that
// perf keeps in ~/.debug. With no build ID it is the user's binary, if that has the module's name.
// NULL if there is none.
struct image *program_file_find(const struct program_search *search, const char *path,
                                const char *build_id);
