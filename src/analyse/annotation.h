// One function's source lines and machine code, with what each line and instruction cost.
//
//     OWNED(annotator) *annotator = NULL;
//     TRY(annotator_create(&options, &annotator));
//     CLEANUP(annotation_deinit) struct annotation annotation = {0};
//     annotate(annotator, &study, function, &annotation);
//
// Code is read only from a binary with the recorded build ID, and source text only under the
// rules of analyse/source_files.h. None of the text is escaped.
#pragma once

#include "analyse/source_files.h"
#include "analyse/tally.h"
#include "binary/disassembly.h"
#include "binary/symbols.h"

// Of one function's code. The rest is left out, and `code_obstacle` says so.
#define ANNOTATION_MAX_INSTRUCTIONS 200000

struct annotation_options {
    const char *binary; // the user's, or NULL
    struct debug_search search;
    struct source_places places;
    enum assembly_syntax syntax;
};

struct annotated_file {
    string_id path;                   // as it was recorded
    const struct source_file *source; // never NULL; it has a `path` or else an `obstacle`
    bool is_newer;                    // than the recording, so its lines may have moved
};

// As in a tally by line, `cost.self` leaves out the functions that were inlined at the line.
struct annotated_line {
    uint32_t file; // an index into `files`
    uint32_t number;
    const char *text; // NULL if the source was not read, or has no such line
    struct cost cost;
};

// `cost.self` is of the samples that stopped here, inlined code or not. `cost.total` adds the
// calls.
struct annotated_instruction {
    uint64_t address; // in the ELF file
    uint32_t size;
    const char *text;
    uint64_t target;                   // of a direct jump or call, else 0
    const char *target_name;           // such as `memcpy@plt` or `parse+0x1c`, or NULL
    bool is_jumped_to;                 // from within the function
    const struct annotated_line *line; // the function's own line that it belongs to, or NULL
    const char *inlined;               // the innermost function that was inlined here, or NULL
    struct cost cost;
};

// Its pointers last as long as both it and the annotator do.
struct annotation {
    function_id function;
    struct cost cost;
    VECTOR(struct annotated_file) files; // the function's own comes first
    // By file and number: those with a cost or with code, and where there is text, those between.
    VECTOR(struct annotated_line) lines;
    // By address. Of an inlined function: its instructions in each caller that was sampled.
    VECTOR(struct annotated_instruction) instructions;
    const char *code_obstacle; // why instructions are missing and what to do, or NULL
    struct arena storage;
};

// It keeps the binaries and sources that it has read, for the functions of one profile.
struct annotator;

// What the options point to must outlive it. It fails if they name something unreadable.
MUST_USE struct error *annotator_create(const struct annotation_options *options,
                                        struct annotator **annotator);
void annotator_destroy(struct annotator *annotator);
DEFINE_DESTROYER(annotator)

// Fills a zeroed annotation, with costs in the study's metric. The profile may gain rows.
void annotate(struct annotator *annotator, const struct study *study, function_id function,
              struct annotation *annotation);
void annotation_deinit(struct annotation *annotation);
