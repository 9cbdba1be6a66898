#include "binary/dwarf_file.h"

#include <pthread.h>
#include <stdio.h>

#include "base/text.h"
#include "binary/debug_section.h"

#define WORTH_A_THREAD (256 * KIB) // of compressed bytes

// The first is larger than the others together.
static const char *const needed[] = {"info", "abbrev", "str",      "str_offsets", "addr",
                                     "line", "ranges", "rnglists", "line_str"};

enum {
    NAMES_SECTION = 1,
    FIRST_SECTION,
    NAME_SIZE = 32
};

// An ELF file whose sections are empty until they are given data.
struct shell {
    Elf64_Ehdr header;
    Elf64_Shdr sections[FIRST_SECTION + ARRAY_LENGTH(needed)];
    char names[FIRST_SECTION + ARRAY_LENGTH(needed)][NAME_SIZE];
};

static void build_shell(struct shell *shell)
{
    *shell = (struct shell){
        .header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
                               EV_CURRENT},
                   .e_shoff = offsetof(struct shell, sections),
                   .e_shentsize = sizeof(Elf64_Shdr),
                   .e_shnum = ARRAY_LENGTH(shell->sections),
                   .e_shstrndx = NAMES_SECTION},
        .sections[NAMES_SECTION] = {.sh_type = SHT_STRTAB,
                                    .sh_offset = offsetof(struct shell, names),
                                    .sh_size = sizeof shell->names},
    };
    for (size_t i = FIRST_SECTION; i < ARRAY_LENGTH(shell->sections); i++) {
        shell->sections[i] = (Elf64_Shdr){.sh_name = i * NAME_SIZE, .sh_type = SHT_PROGBITS};
        snprintf(shell->names[i], NAME_SIZE, ".debug_%s", needed[i - FIRST_SECTION]);
    }
}

struct loading {
    struct dwarf_file *file;
    const struct image *image;
    struct bytes sections[ARRAY_LENGTH(needed)];
};

static void *load_lesser_sections(void *context)
{
    struct loading *loading = context;
    for (size_t i = 1; i < ARRAY_LENGTH(needed); i++)
        loading->sections[i] =
            debug_section_load(loading->image, needed[i], &loading->file->second_storage);
    return NULL;
}

static void load_sections(struct loading *loading)
{
    const struct section *largest = debug_section_find(loading->image, needed[0]);
    pthread_t helper;
    bool has_helper = largest && debug_section_is_packed(largest) &&
                      largest->bytes.size > WORTH_A_THREAD &&
                      pthread_create(&helper, NULL, load_lesser_sections, loading) == 0;
    loading->sections[0] = debug_section_load(loading->image, needed[0], &loading->file->storage);
    if (has_helper)
        pthread_join(helper, NULL);
    else
        load_lesser_sections(loading);
}

void dwarf_file_init(struct dwarf_file *file, const struct image *image)
{
    *file = (struct dwarf_file){0};
    struct shell *shell = arena_allocate(&file->storage, sizeof *shell);
    build_shell(shell);
    file->elf = elf_memory((char *)shell, sizeof *shell);
    struct loading loading = {file, image};
    load_sections(&loading);
    for (size_t i = 0; i < ARRAY_LENGTH(needed); i++) {
        struct bytes bytes = loading.sections[i];
        // libdw trusts a section of strings to end in NUL.
        while (text_ends_with(needed[i], "str") && bytes.size && bytes.data[bytes.size - 1])
            bytes.size--;
        Elf_Data *data = elf_getdata(elf_getscn(file->elf, FIRST_SECTION + i), NULL);
        if (data) {
            data->d_buf = (void *)bytes.data;
            data->d_size = bytes.size;
        }
    }
    file->dwarf = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
}

void dwarf_file_deinit(struct dwarf_file *file)
{
    dwarf_end(file->dwarf);
    elf_end(file->elf);
    arena_deinit(&file->storage);
    arena_deinit(&file->second_storage);
}
