// Hands libdw only the sections that names and lines need. Left to itself, it would decompress
// them all, slowly, and open whatever path the file names as its dwz companion.
#pragma once

#include <elfutils/libdw.h>

#include "binary/image.h"

struct dwarf_file {
    Dwarf *dwarf; // NULL if the file has no usable DWARF
    Elf *elf;
    struct arena storage, second_storage; // one for each thread that inflates
};

// The image must outlive it.
void dwarf_file_init(struct dwarf_file *file, const struct image *image);
void dwarf_file_deinit(struct dwarf_file *file);
