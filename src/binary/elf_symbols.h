// The entries of one .symtab or .dynsym, of either class.
#pragma once

#include <elf.h>

#include "binary/image.h"

struct elf_symbols {
    const struct image *image;
    struct bytes entries, names;
    size_t count;
};

// Empty if the image has no section of that type, SHT_SYMTAB or SHT_DYNSYM.
struct elf_symbols elf_symbols_of(const struct image *image, uint32_t type);
// All zeros past the end.
Elf64_Sym elf_symbols_get(const struct elf_symbols *symbols, size_t index);
// "" if the entry is damaged.
const char *elf_symbols_name(const struct elf_symbols *symbols, const Elf64_Sym *symbol);
