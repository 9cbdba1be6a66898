// An ELF file in memory. Its fields never change once it is open, so threads may share them.
#pragma once

#include <sys/stat.h>

#include "base/file.h"
#include "unwind/cfi.h"

#define BUILD_ID_MAX_SIZE 64

struct segment {
    uint64_t address, offset, file_size;
    bool executable;
};

struct image {
    char *path; // as the target knows it
    // The target's root directory, under which its debug files are sought before ours, or -1.
    int root_fd;
    struct file_contents file;
    char build_id[2 * BUILD_ID_MAX_SIZE + 1]; // lower-case hex, or ""
    uint16_t machine;                         // an EM_ constant
    uint64_t entry;
    VECTOR(struct segment) segments;  // the loadable ones
    struct cfi eh_frame, debug_frame; // empty where the file has none
};

// Cheap enough for the thread that drains the kernel's buffers: it reads headers, and builds an
// index only for unwind tables that have none. It keeps neither descriptor; `root_fd` may be -1.
MUST_USE struct error *image_open(int fd, const char *path, int root_fd, struct image **image);
// From a copy of the bytes, for the vDSO.
MUST_USE struct error *image_from_memory(struct bytes bytes, const char *name,
                                         struct image **image);
void image_destroy(struct image *image);
DEFINE_DESTROYER(image)

// Through the loadable segment that holds the offset; an executable one if several do.
bool image_address_of_offset(const struct image *image, uint64_t offset, uint64_t *address);
// What the file holds from an ELF address to the end of its segment; empty if nothing.
struct bytes image_bytes_at(const struct image *image, uint64_t address);
