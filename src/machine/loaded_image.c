#include "machine/loaded_image.h"

#include <elf.h>

#define MAX_SEGMENTS 32
#define MAX_SIZE (256 * MIB)
#define MAX_PADDING (4 * MIB) // that a linker puts between the headers and the code

struct headers {
    Elf64_Ehdr file;
    Elf64_Phdr segments[MAX_SEGMENTS];
};

// True if these headers would put the mapped offset where it is.
static bool explains_mapping(const struct headers *headers, uint64_t bias,
                             const struct mapped_file *file)
{
    for (size_t i = 0; i < headers->file.e_phnum; i++) {
        const Elf64_Phdr *segment = &headers->segments[i];
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X &&
            bias + segment->p_vaddr - segment->p_offset == file->start - file->offset)
            return true;
    }
    return false;
}

static bool read_headers(const struct mapped_file *file, uint64_t address, struct headers *headers,
                         uint64_t *bias)
{
    const Elf64_Ehdr *header = &headers->file;
    if (process_memory_read(file->pid, address, headers, sizeof *headers) != sizeof *headers ||
        memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 || header->e_ident[EI_CLASS] != ELFCLASS64 ||
        header->e_phoff != sizeof *header || header->e_phnum > MAX_SEGMENTS)
        return false;
    for (size_t i = 0; i < header->e_phnum; i++) {
        if (headers->segments[i].p_type == PT_LOAD) {
            *bias = address - headers->segments[i].p_vaddr;
            return explains_mapping(headers, *bias, file);
        }
    }
    return false;
}

static bool copy_segments(pid_t pid, const struct headers *headers, uint64_t bias,
                          struct buffer *copy)
{
    for (size_t i = 0; i < headers->file.e_phnum; i++) {
        const Elf64_Phdr *segment = &headers->segments[i];
        if (segment->p_type != PT_LOAD)
            continue;
        if (segment->p_offset > MAX_SIZE || segment->p_filesz > MAX_SIZE)
            return false;
        vector_extend(copy, segment->p_offset + segment->p_filesz);
        if (process_memory_read(pid, bias + segment->p_vaddr, copy->items + segment->p_offset,
                                segment->p_filesz) != segment->p_filesz)
            return false;
    }
    return copy->count >= sizeof headers->file;
}

// glibc turns the dynamic segment's addresses into those of the process.
static void undo_relocation(const Elf64_Phdr *dynamic, uint64_t bias, struct buffer *copy)
{
    Elf64_Dyn entry;
    for (uint64_t at = dynamic->p_offset;
         at - dynamic->p_offset < dynamic->p_filesz && at <= copy->count - sizeof entry;
         at += sizeof entry) {
        memcpy(&entry, copy->items + at, sizeof entry);
        bool is_needed = entry.d_tag == DT_SYMTAB || entry.d_tag == DT_STRTAB ||
                         entry.d_tag == DT_HASH || entry.d_tag == DT_GNU_HASH;
        entry.d_un.d_ptr -= is_needed && entry.d_un.d_ptr >= bias ? bias : 0;
        memcpy(copy->items + at, &entry, sizeof entry);
    }
}

struct image *loaded_image_copy(const struct mapped_file *file, const char *name)
{
    struct headers headers;
    uint64_t bias, padding = 0;
    while (!read_headers(file, file->start - file->offset - padding, &headers, &bias)) {
        padding = MAX(2 * padding, (uint64_t)getpagesize());
        if (padding > MAX_PADDING)
            return NULL;
    }
    CLEANUP(buffer_deinit) struct buffer copy = {0};
    if (!copy_segments(file->pid, &headers, bias, &copy))
        return NULL;
    for (size_t i = 0; i < headers.file.e_phnum; i++)
        if (headers.segments[i].p_type == PT_DYNAMIC)
            undo_relocation(&headers.segments[i], bias, &copy);
    headers.file.e_shoff = headers.file.e_shnum = headers.file.e_shstrndx = 0; // not loaded
    memcpy(copy.items, &headers.file, sizeof headers.file);
    OWNED(image) *image = NULL;
    error_destroy(image_from_memory(buffer_bytes(&copy), name, &image));
    return image && (!*file->build_id || strcmp(image->build_id, file->build_id) == 0) ? TAKE(image)
                                                                                       : NULL;
}
