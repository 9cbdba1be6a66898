// Where a report goes: standard output, or a file that appears only once it is whole.
//
// Writers add to `text` with the buffer and text functions, and call output_drain() now and
// then. A failure to write is kept, and output_finish() returns it.
#pragma once

#include "base/buffer.h"
#include "base/error.h"

struct output {
    struct buffer text;
    int fd;
    int failure;    // the errno of the first write that failed
    bool colour;    // it is a terminal, and NO_COLOR is not set
    unsigned width; // the terminal's columns, or 0 for anything else
    char *path, *temporary_path;
};

// NULL and "-" mean standard output.
MUST_USE struct error *output_open(struct output *output, const char *path);
// For standard output or standard error, which stay open. With -1, all of the text stays in memory.
void output_init(struct output *output, int fd);
// An output that was not finished leaves no file behind.
void output_deinit(struct output *output);

void output_flush(struct output *output);
MUST_USE struct error *output_finish(struct output *output);

static inline void output_drain(struct output *output)
{
    if (output->text.count >= 128 * KIB)
        output_flush(output);
}
