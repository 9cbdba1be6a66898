// Other tools' files. A format is one file with one `struct format`, listed in formats.c.
#pragma once

#include "base/output.h"
#include "profile/profile.h"

// The property of an imported profile that holds its format's name.
#define PROPERTY_FORMAT "format"

struct debug_search;

struct import_options {
    bool needs_no_addresses; // of named frames, so that there may be far fewer frames and stacks
    const char *name;        // of the input, for messages; format_load() sets it
    const char *binary;      // the program behind a file that holds only addresses, or NULL
    bool keep_order;         // the order of the input matters, so equal stacks must stay apart
    bool finds_inlines;      // look up the inlined calls of text that names frames without them
    const struct debug_search *search; // more places for programs and debug files, or NULL
};

struct lines;
struct selection;

struct format {
    const char *name;    // as in `export --format`
    const char *summary; // as in "a pprof profile"
    // Both get the whole input: unpacked if it was gzipped, and without a byte-order mark.
    // `recognises` is first tried on the start of a long one, where it need not succeed.
    // The loader puts the input's name before an error of `import`.
    bool (*recognises)(struct bytes input);
    struct error *(*import)(struct profile *profile, struct bytes input,
                            const struct import_options *options);
    // In place of `import`, for text that need not be in memory all at once.
    struct error *(*import_lines)(struct profile *profile, struct lines *lines,
                                  const struct import_options *options);
    struct error *(*export)(struct profile *profile, const struct selection *selection,
                            struct output *output);
};

// Those that are surest of their input come first. Ends with NULL.
extern const struct format *const formats[];

// Opens a recording, or a file of any format that can be imported. "-" is standard input.
MUST_USE struct error *format_load(const char *path, struct import_options options,
                                   struct profile **profile);
