// Maps an ELF file as the kernel's exec does.
#pragma once

#include <elf.h>
#include <linux/limits.h>

#include "base/compiler.h"

#define MAX_SEGMENTS 128

struct elf_file {
    long fd;
    Elf64_Ehdr header;
    Elf64_Phdr segments[MAX_SEGMENTS];
    uint64_t bias; // once it is mapped
};

enum elf_verdict {
    ELF_FINE,
    ELF_DAMAGED,
    ELF_32_BIT,
    ELF_FOREIGN
};

// Reads the headers. The descriptor stays the caller's.
enum elf_verdict elf_read(struct elf_file *file, long fd);
// NULL if it has none.
const Elf64_Phdr *elf_segment(const struct elf_file *file, uint32_t type);
// False if it names no loader.
bool elf_read_loader(const struct elf_file *file, char (*path)[PATH_MAX]);
// One that can move goes near `hint`, or with 0 where the kernel likes. Ends the process on
// failure.
void elf_map(struct elf_file *file, const char *path, uint64_t hint);
// Opens, reads, maps and closes.
void elf_load(struct elf_file *file, const char *path, uint64_t hint);
