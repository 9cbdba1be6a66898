// A file or a pipe, read piece by piece or whole, and unpacked if it is gzipped.
#pragma once

#include "base/file.h"

// What is read whole may unpack to this much.
#define INPUT_MAX_UNPACKED (2048 * MIB)
// Past its first INPUT_FREELY_UNPACKED bytes, gzip data may grow by this factor at most.
#define INPUT_MAX_RATIO 500
#define INPUT_FREELY_UNPACKED (256 * MIB)

struct input {
    const char *name; // for messages
    int fd;
    struct buffer window; // what has been read and not yet dropped
    bool ended;

    struct z_stream_s *gzip; // NULL unless the input is gzipped
    struct buffer packed;
    bool inside_member;
    uint64_t packed_size, unpacked_size;
};

// "-" is standard input. The window then holds the first MiB, or all of a shorter input.
MUST_USE struct error *input_open(struct input *input, const char *path);
void input_deinit(struct input *input);

// Drops the first `used` bytes of the window, then lengthens it or sets `ended`.
MUST_USE struct error *input_advance(struct input *input, size_t used);
// All of an input that has not advanced yet.
MUST_USE struct error *input_take_whole(struct input *input, struct file_contents *whole);
