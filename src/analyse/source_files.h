// Reads the source files that a recording names. A recording may come from anywhere and name
// anything, so its word alone opens no file.
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/vector.h"

#define SOURCE_MAX_SIZE (64 * MIB)
#define SOURCE_MAX_LINE 2000 // bytes; the rest of a longer line is left out

struct source_places {
    const char *const *maps; // OLD=NEW: a path that starts with the folder OLD lies under NEW
    size_t map_count;
    const char *const *directories; // searched for ever shorter ends of the path
    size_t directory_count;
};

struct source_file {
    char *path;           // where it was found, or NULL
    const char *obstacle; // why it was not, as in "was not found"
    int64_t modified;     // seconds since 1970
    // Without their ends, and with tabs turned into spaces. They are not escaped.
    VECTOR(const char *) lines;
    struct arena storage;
};

MUST_USE struct error *source_places_check(const struct source_places *places);

// Fills a zeroed file. Only a regular file is read, and only if it lies inside one of the places'
// directories or `is_vouched_for`: a local binary names the path in its own debug information.
void source_file_read(struct source_file *file, const char *path, bool is_vouched_for,
                      const struct source_places *places);
void source_file_deinit(struct source_file *file);
