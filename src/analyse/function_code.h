// The machine code of a function, from a local binary.
#pragma once

#include "analyse/annotation.h"
#include "binary/symbol_table.h"

struct local_binary {
    struct image *image; // NULL if none was found; the rest is then empty
    struct symbols *symbols;
    struct symbol_table table;
    struct location location;
    struct string_table named_files; // the source files that its debug information has named
};

// It takes the image, which may be NULL.
struct local_binary *local_binary_create(struct image *image, const struct debug_search *search);
void local_binary_destroy(struct local_binary *binary);
// Valid until the next look-up. The files that it mentions join `named_files`.
const struct location *local_binary_locate(struct local_binary *binary, uint64_t address);

// An address at which a function was sampled.
struct sighting {
    uint64_t address;
    frame_id frame;
    bool is_inlined;
};

struct sightings {
    VECTOR_FIELDS(struct sighting);
};

struct code_line {
    string_id file;
    uint32_t number; // 0 if it is not known
};

struct code_lines {
    VECTOR_FIELDS(struct code_line);
};

// Adds the instructions around the sightings, which are sorted by address, with no lines or costs
// yet. `lines` gets the line of each. It may set the annotation's `code_obstacle`.
void function_code_read(struct annotation *annotation, struct code_lines *lines,
                        struct profile *profile, struct local_binary *binary,
                        const struct sightings *sightings, enum assembly_syntax syntax);

// The one that holds the address, or NULL.
struct annotated_instruction *function_code_find(const struct annotation *annotation,
                                                 uint64_t address);
