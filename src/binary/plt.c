#include "binary/plt.h"

#include "base/cursor.h"
#include "base/text.h"

#define STUB_SIZE 16

static bool skip_bytes(struct cursor *code, const char *bytes)
{
    size_t size = strlen(bytes);
    bool found = cursor_left(code) >= size && memcmp(code->at, bytes, size) == 0;
    cursor_skip(code, found ? size : 0);
    return found;
}

// Each returns the address of the table slot that a stub jumps through, or 0.

static uint64_t x86_64_slot(struct bytes stub, uint64_t address)
{
    struct cursor code = cursor_over(stub);
    skip_bytes(&code, "\xf3\x0f\x1e\xfa"); // endbr64
    if (skip_bytes(&code, "\x41\xbb"))     // mov $INDEX, %r11d
        cursor_skip(&code, sizeof(uint32_t));
    skip_bytes(&code, "\xf2");          // bnd
    if (!skip_bytes(&code, "\xff\x25")) // jmp *DISTANCE(%rip)
        return 0;
    int32_t distance = (int32_t)cursor_u32(&code);
    return address + (code.at - stub.data) + distance;
}

static uint64_t arm64_slot(struct bytes stub, uint64_t address)
{
    struct cursor code = cursor_over(stub);
    uint32_t adrp = cursor_u32(&code), load = cursor_u32(&code);
    if ((adrp & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
        return 0;
    int64_t pages = (int64_t)((int32_t)(adrp << 8) >> 13) * 4 + (adrp >> 29 & 3);
    return (address & ~0xfffULL) + pages * 0x1000 + (uint64_t)(load >> 10 & 0xfff) * 8;
}

static uint64_t slot_of(const struct image *image, const struct section *stubs, uint64_t address)
{
    // The stubs of functions that are bound at once can be half the size.
    uint64_t half = address - (address - stubs->address) % (STUB_SIZE / 2);
    uint64_t whole = address - (address - stubs->address) % STUB_SIZE;
    if (image->machine == EM_X86_64)
        return x86_64_slot(image_bytes_at(image, half), half)
                   ?: x86_64_slot(image_bytes_at(image, whole), whole);
    return image->machine == EM_AARCH64 ? arm64_slot(image_bytes_at(image, whole), whole) : 0;
}

static bool find_relocation(const struct image *image, uint64_t slot, Elf64_Rela *relocation)
{
    // Backwards, since the short .rela.plt follows the long .rela.dyn.
    for (size_t i = image->sections.count; i-- > 0;) {
        const struct section *section = &image->sections.items[i];
        if (section->type != SHT_RELA || !(section->flags & SHF_ALLOC))
            continue;
        for (struct cursor list = cursor_over(section->bytes); cursor_left(&list);) {
            cursor_copy(&list, relocation, sizeof *relocation);
            if (relocation->r_offset == slot)
                return true;
        }
    }
    return false;
}

static const struct section *stubs_at(const struct image *image, uint64_t address)
{
    FOR_EACH (section, &image->sections)
        if (address - section->address < section->size &&
            (text_starts_with(section->name, ".plt") || strcmp(section->name, ".iplt") == 0))
            return section;
    return NULL;
}

const char *plt_target(const struct image *image, const struct symbol_table *symbols,
                       uint64_t address)
{
    const struct section *stubs = image->is_32_bit ? NULL : stubs_at(image, address);
    uint64_t slot = stubs ? slot_of(image, stubs, address) : 0;
    Elf64_Rela relocation;
    if (!slot || !find_relocation(image, slot, &relocation))
        return NULL;
    if (!ELF64_R_SYM(relocation.r_info))
        return symbol_table_starting_at(symbols, relocation.r_addend);
    struct elf_symbols imports = elf_symbols_of(image, SHT_DYNSYM);
    Elf64_Sym symbol = elf_symbols_get(&imports, ELF64_R_SYM(relocation.r_info));
    const char *name = elf_symbols_name(&imports, &symbol);
    return *name ? name : NULL;
}
