// Reads a text format line by line, as people really save it: with LF or CRLF, and with or
// without a last newline. It counts the lines that the format could not use.
//
//     CLEANUP(lines_deinit) struct lines lines = lines_over(input);
//     for (struct slice line; lines_next_data(&lines, &line);)
//         if (!parse(line))
//             lines_reject(&lines, line);
//     return lines_finish(&lines, profile);
#pragma once

#include "formats/input.h"
#include "formats/slice.h"
#include "profile/profile.h"

// Of a line, or of the lines that a format needs at once, such as those of one sample.
#define LINES_MAX_RECORD (64 * MIB)

struct lines {
    struct slice rest;   // the text at hand that has not been given out
    struct input *input; // where more comes from, or NULL
    struct error *failure;
    uint64_t rejected;
    char *first_rejected;
};

// The lines of a text in memory stay valid as long as it does.
struct lines lines_over(struct bytes text);
// Those of an input stay valid until the next is read. `text` is the part of its window to use.
struct lines lines_from(struct input *input, struct bytes text);
void lines_deinit(struct lines *lines);

// The next line, without its end. False at the end of the text, and after a failure.
bool lines_next(struct lines *lines, struct slice *line);
// The next that is neither blank nor a `#` comment, without the spaces around it.
bool lines_next_data(struct lines *lines, struct slice *line);
// Lengthens `rest`, which may move. False if there is no more.
bool lines_extend(struct lines *lines);

void lines_reject(struct lines *lines, struct slice line);
// Returns a failure to read. Otherwise it gives the profile a note of any rejected lines.
MUST_USE struct error *lines_finish(struct lines *lines, struct profile *profile);

// The start of a line, fit to be quoted in a message. The caller frees it.
char *line_excerpt(struct slice line);
// A name from the text as a string of the profile, in which a NUL is spelled `\x00`.
string_id line_string(struct profile *profile, struct slice name);
