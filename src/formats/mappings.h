// Turns a process's addresses into frames, for files that list the process's mappings.
//
// Such a file chooses its own paths, so they are not trusted. Names come from the program that the
// user gave, and then also from the system's libraries where the file proves, by build ID or
// inode, that it means the very ones on this machine.
#pragma once

#include "binary/image.h"
#include "profile/profile.h"

struct foreign_mapping {
    uint64_t start, end, offset;
    string_id path, build_id;
    uint64_t inode; // or 0
    module_id module;
};

struct mappings {
    struct profile *profile;
    VECTOR(struct foreign_mapping) list; // of code, with the program's first
    VECTOR(struct image *) images;       // by module; NULL where there is no file to read
    bool has_program, lacks_names;
};

void mappings_deinit(struct mappings *mappings);

// Call it once `list` is whole. `binary` may be NULL.
MUST_USE struct error *mappings_open(struct mappings *mappings, const char *binary);
// The address in the module's ELF file, as far as it can be told. `mapping` may be NULL.
uint64_t mappings_elf_address(const struct mappings *mappings,
                              const struct foreign_mapping *mapping, uint64_t address);
// A frame that has a name after mappings_finish().
frame_id mappings_frame(struct mappings *mappings, const struct foreign_mapping *mapping,
                        uint64_t address);
void mappings_finish(struct mappings *mappings);
