// Other tools' files. A format is one file with one `struct format`, listed in formats.c.
#pragma once

#include "base/output.h"
#include "profile/profile.h"

struct import_options {
    const char *name;   // of the input, for messages
    const char *binary; // the program behind a file that holds only addresses, or NULL
    bool keep_order;    // the order of the input matters, so equal stacks must stay apart
};

struct selection;

struct format {
    const char *name;    // as in `export --format`
    const char *summary; // as in "a pprof profile"
    // Both get the whole input: unpacked if it was gzipped, and without a byte-order mark.
    bool (*recognises)(struct bytes input);
    struct error *(*import)(struct profile *profile, struct bytes input,
                            const struct import_options *options);
    struct error *(*export)(struct profile *profile, const struct selection *selection,
                            struct output *output);
};

// Those that are surest of their input come first. Ends with NULL.
extern const struct format *formats[];

// Opens a recording, or a file of any format that can be imported. "-" is standard input.
MUST_USE struct error *format_load(const char *path, struct import_options options,
                                   struct profile **profile);
