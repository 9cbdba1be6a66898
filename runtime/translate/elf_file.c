#include "translate/elf_file.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

#include "system_call.h"
#include "translate/memory.h"
#include "translate/shared.h"

#define FOR_EACH_SEGMENT(segment, file, type)                                                      \
    for (const Elf64_Phdr *segment = (file)->segments;                                             \
         segment < (file)->segments + (file)->header.e_phnum; segment++)                           \
        if (segment->p_type == (type))

static bool read_at(long fd, void *to, size_t size, uint64_t offset)
{
    return system_call(SYS_pread64, fd, to, size, offset) == (long)size;
}

enum elf_verdict elf_read(struct elf_file *file, long fd)
{
    Elf64_Ehdr *header = &file->header;
    file->fd = fd;
    if (!read_at(fd, header, sizeof *header, 0) || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
        return ELF_DAMAGED;
    if (header->e_ident[EI_CLASS] == ELFCLASS32)
        return ELF_32_BIT;
    if (header->e_machine != EM_X86_64)
        return ELF_FOREIGN;
    bool is_whole =
        (header->e_type == ET_EXEC || header->e_type == ET_DYN) &&
        header->e_phentsize == sizeof(Elf64_Phdr) && header->e_phnum <= MAX_SEGMENTS &&
        read_at(fd, file->segments, header->e_phnum * sizeof(Elf64_Phdr), header->e_phoff);
    return is_whole && elf_segment(file, PT_LOAD) ? ELF_FINE : ELF_DAMAGED;
}

const Elf64_Phdr *elf_segment(const struct elf_file *file, uint32_t type)
{
    FOR_EACH_SEGMENT(segment, file, type)
    return segment;
    return NULL;
}

bool elf_read_loader(const struct elf_file *file, char (*path)[PATH_MAX])
{
    const Elf64_Phdr *segment = elf_segment(file, PT_INTERP);
    size_t size = segment ? MIN(segment->p_filesz, PATH_MAX - 1) : 0;
    (*path)[size] = 0;
    return segment && read_at(file->fd, *path, size, segment->p_offset);
}

static bool map_segment(const struct elf_file *file, const Elf64_Phdr *segment)
{
    int protection = (segment->p_flags & PF_R ? PROT_READ : 0) |
                     (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                     (segment->p_flags & PF_X ? PROT_EXEC | PROT_READ : 0);
    uint64_t start = file->bias + segment->p_vaddr, slack = start % PAGE;
    uint64_t file_end = start + segment->p_filesz, end = ROUND_UP(start + segment->p_memsz, PAGE);
    uint64_t zeros = segment->p_filesz ? ROUND_UP(file_end, PAGE) : start - slack;
    if (segment->p_filesz &&
        system_call(SYS_mmap, start - slack, segment->p_filesz + slack, protection,
                    MAP_PRIVATE | MAP_FIXED, file->fd, segment->p_offset - slack) < 0)
        return false;
    static const char blank[PAGE];
    if (segment->p_memsz > segment->p_filesz && zeros > file_end && protection & PROT_WRITE &&
        !guest_write(file_end, blank, zeros - file_end))
        return false;
    return end <= zeros || system_call(SYS_mmap, zeros, end - zeros, protection,
                                       MAP_PRIVATE | MAP_FIXED | MAP_ANONYMOUS, -1) >= 0;
}

void elf_map(struct elf_file *file, const char *path, uint64_t hint)
{
    uint64_t low = UINT64_MAX, high = 0, alignment = PAGE;
    FOR_EACH_SEGMENT(segment, file, PT_LOAD)
    {
        low = MIN(low, segment->p_vaddr & -PAGE);
        high = MAX(high, segment->p_vaddr + segment->p_memsz);
        alignment = MAX(alignment, segment->p_align);
    }
    bool is_fixed = file->header.e_type == ET_EXEC;
    uint64_t size = high - low + (is_fixed ? 0 : alignment - PAGE);
    long room = system_call(
        SYS_mmap, is_fixed ? low : hint, size, PROT_NONE,
        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (is_fixed ? MAP_FIXED_NOREPLACE : 0), -1);
    if (room < 0)
        fail("there is no room for ", path, " at the addresses that it asks for");
    file->bias = is_fixed ? 0 : ROUND_UP(room, alignment) - low;
    FOR_EACH_SEGMENT(segment, file, PT_LOAD)
    if (!map_segment(file, segment))
        fail(path, " is cut short, or its file system forbids running it");
}

void elf_load(struct elf_file *file, const char *path, uint64_t hint)
{
    long fd = system_call(SYS_open, path, O_RDONLY | O_CLOEXEC);
    if (fd < 0 || elf_read(file, fd) != ELF_FINE)
        fail(path, " cannot be read, or is no x86-64 program");
    elf_map(file, path, hint);
    system_call(SYS_close, fd);
}
