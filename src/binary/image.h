// An ELF file in memory. Its fields never change once it is open, so threads may share them.
#pragma once

#include <sys/stat.h>

#include "base/arena.h"
#include "base/file.h"
#include "unwind/cfi.h"

#define BUILD_ID_MAX_SIZE 64
#define BUILD_ID_TEXT_SIZE (2 * BUILD_ID_MAX_SIZE + 1)

struct segment {
    uint64_t address, offset, file_size;
    bool executable;
};

struct section {
    const char *name;
    uint32_t type, link;
    uint64_t flags, address, size;
    struct bytes bytes; // as stored, so perhaps compressed; empty if the file has none of it
};

struct image {
    char *path; // as the target knows it
    // The target's root directory, under which its debug files are sought before ours, or -1.
    int root_fd;
    struct file_contents file;
    char build_id[BUILD_ID_TEXT_SIZE]; // lower-case hex, or ""
    uint16_t machine;                  // an EM_ constant
    uint64_t entry;
    VECTOR(struct segment) segments;  // the loadable ones
    struct cfi eh_frame, debug_frame; // empty where the file has none

    bool is_32_bit;
    VECTOR(struct section) sections;
    bool has_made_up_sections; // see dynamic_sections.h
    struct arena storage;      // of section names and unwind tables
    int mapped_fd;             // of a file too large to copy, or -1
    struct stat status;        // of that file when it was mapped
};

// Cheap enough for the thread that drains the kernel's buffers: it reads headers, and builds an
// index only for unwind tables that have none. It keeps neither descriptor; `root_fd` may be -1.
MUST_USE struct error *image_open(int fd, const char *path, int root_fd, struct image **image);
// A file that the user named. Like image_open(), but a FIFO or a device is never opened.
MUST_USE struct error *image_open_path(const char *path, struct image **image);
// Without unwind tables, for a file that is read only for its names.
MUST_USE struct error *image_open_for_names(int fd, const char *path, struct image **image);
// From a copy of the bytes, for the vDSO.
MUST_USE struct error *image_from_memory(struct bytes bytes, const char *name,
                                         struct image **image);
void image_destroy(struct image *image);
DEFINE_DESTROYER(image)

// Through the loadable segment that holds the offset; an executable one if several do.
bool image_address_of_offset(const struct image *image, uint64_t offset, uint64_t *address);
// What the file holds from an ELF address to the end of its segment; empty if nothing.
struct bytes image_bytes_at(const struct image *image, uint64_t address);
// NULL if the file has no section of that name with bytes in it.
const struct section *image_section(const struct image *image, const char *name);

// A small file is copied, but a large one is mapped and may be overwritten in place. If this is
// true, what was just read from it may be another file's. It costs a system call.
bool image_has_changed(const struct image *image);

// Lower-case hex; "" if the ID is too long to be one.
void build_id_format(struct bytes id, char text[static BUILD_ID_TEXT_SIZE]);
