// Whole files in memory, and files that sonde creates.
#pragma once

#include <sys/types.h>

#include "base/buffer.h"
#include "base/error.h"

struct file_contents {
    struct bytes bytes;
    bool mapped;
};

// Maps a regular file, and reads anything else to its end. "-" is standard input.
// If a mapped file is cut short meanwhile, the lost part reads as zeros instead of ending sonde.
MUST_USE struct error *file_load(const char *path, struct file_contents *contents);
MUST_USE struct error *file_load_fd(int fd, const char *path, struct file_contents *contents);
void file_contents_deinit(struct file_contents *contents);

// Replaces what the buffer holds. These two set errno when they fail.
bool file_read_all(int fd, struct buffer *into);
bool file_write_all(int fd, struct bytes bytes);

// A small file of /proc or /sys without its last newline, or NULL. The caller frees it.
char *file_read_text(const char *format, ...) PRINTF(1);
// The number that such a file starts with, or `otherwise`.
int64_t file_read_number(const char *path, int64_t otherwise);

// Creates a file that must not exist yet. Under sudo it belongs to the invoking user.
// Returns its descriptor, or -1 with errno set.
int file_create(const char *path, mode_t mode);

// A name that opens the same file as `fd`, wherever that is moved. The caller frees it.
char *file_name_of_descriptor(int fd);

// Frees `path` for a new file, by putting the date into the name of the one that is there.
// `*moved_to`, which the caller frees, stays NULL if there was none.
MUST_USE struct error *file_move_aside(const char *path, char **moved_to);

// True for a device, a pipe or a name like /dev/stdout: it is written as it is, never replaced.
bool file_is_stream(const char *path);
