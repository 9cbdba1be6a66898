// Files of /proc and /sys that are read again and again, and the numbers in them.
#pragma once

#include "analyse/system/figure.h"
#include "base/buffer.h"

// Where the files are, and the buffer that they share. For one thread at a time.
struct kernel_files {
    const char *root; // holds `proc` and `sys`; "" for this machine's own
    struct buffer text, path;
    int highest_kept_fd; // above it, a file is closed again, so that descriptors never run out
    uint64_t tick, page_size;
};

// A zeroed one is not open yet.
struct kernel_file {
    int fd;
    enum {
        KERNEL_FILE_CLOSED,
        KERNEL_FILE_OPEN,
        KERNEL_FILE_ABSENT
    } state;
};

// `root` may be NULL, and must outlive the files.
void kernel_files_init(struct kernel_files *files, const char *root);
void kernel_files_deinit(struct kernel_files *files);
void kernel_file_deinit(struct kernel_file *file);

// The whole text, valid until the next read, or "" if it cannot be read. The path, such as
// "/proc/stat", is looked at only to open the file; one that is missing or forbidden stays so.
const char *kernel_file_read(struct kernel_files *files, struct kernel_file *file, const char *path,
                             ...) PRINTF(3);

// These move `*at` past what they take, but never past the end of its line.
uint64_t scan_figure(const char **at);
double scan_real(const char **at);
// False if there is none, or it does not fit. It ends at a space or at one of `ends`.
bool scan_word(const char **at, const char *ends, char *word, size_t size);

// The start of the next line, or the end of the text.
const char *next_line(const char *at);
// What follows the label on the line that starts with it, or "".
const char *after_label(const char *text, const char *label);

static inline uint64_t first_figure(const char *text)
{
    return scan_figure(&text);
}

static inline uint64_t labelled_figure(const char *text, const char *label)
{
    return first_figure(after_label(text, label));
}
