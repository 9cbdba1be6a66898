#include "binary/elf_symbols.h"

#include "base/cursor.h"

static size_t entry_size(const struct image *image)
{
    return image->is_32_bit ? sizeof(Elf32_Sym) : sizeof(Elf64_Sym);
}

struct elf_symbols elf_symbols_of(const struct image *image, uint32_t type)
{
    FOR_EACH (section, &image->sections)
        if (section->type == type && section->link < image->sections.count)
            return (struct elf_symbols){image, section->bytes,
                                        image->sections.items[section->link].bytes,
                                        section->bytes.size / entry_size(image)};
    return (struct elf_symbols){image};
}

Elf64_Sym elf_symbols_get(const struct elf_symbols *symbols, size_t index)
{
    struct cursor entry = cursor_at(symbols->entries, index * entry_size(symbols->image));
    if (symbols->image->is_32_bit) {
        Elf32_Sym narrow;
        cursor_copy(&entry, &narrow, sizeof narrow);
        return (Elf64_Sym){narrow.st_name,  narrow.st_info,  narrow.st_other,
                           narrow.st_shndx, narrow.st_value, narrow.st_size};
    }
    Elf64_Sym symbol;
    cursor_copy(&entry, &symbol, sizeof symbol);
    return symbol;
}

const char *elf_symbols_name(const struct elf_symbols *symbols, const Elf64_Sym *symbol)
{
    struct cursor name = cursor_at(symbols->names, symbol->st_name);
    return cursor_string(&name);
}
