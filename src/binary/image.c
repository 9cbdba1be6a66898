#include "binary/image.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <pthread.h>

#include "base/cursor.h"
#include "binary/dynamic_sections.h"
#include "binary/regular_file.h"
#include "binary/unwind_tables.h"

#define COPIED_MAX_SIZE (512 * KIB)

// As much of that part as the file holds.
static struct bytes file_part(const struct image *image, uint64_t offset, uint64_t size)
{
    struct cursor file = cursor_at(image->file.bytes, offset);
    return cursor_bytes(&file, MIN(size, cursor_left(&file)));
}

static void read_build_id(struct image *image, struct bytes bytes, uint64_t alignment)
{
    uint64_t mask = alignment == 8 ? 7 : 3;
    for (struct cursor notes = cursor_over(bytes); cursor_left(&notes) && !*image->build_id;) {
        Elf64_Nhdr note;
        cursor_copy(&notes, &note, sizeof note);
        struct bytes owner = cursor_bytes(&notes, note.n_namesz);
        cursor_skip(&notes, (bytes.data - notes.at) & mask);
        struct bytes id = cursor_bytes(&notes, note.n_descsz);
        cursor_skip(&notes, (bytes.data - notes.at) & mask);
        if (note.n_type == NT_GNU_BUILD_ID && owner.size == sizeof ELF_NOTE_GNU &&
            memcmp(owner.data, ELF_NOTE_GNU, owner.size) == 0)
            build_id_format(id, image->build_id);
    }
}

// Returns the dynamic segment.
static struct bytes read_segments(struct image *image, Elf *elf)
{
    struct bytes dynamic = {0};
    GElf_Phdr header;
    for (int i = 0; gelf_getphdr(elf, i, &header); i++) {
        struct bytes bytes = file_part(image, header.p_offset, header.p_filesz);
        if (header.p_type == PT_LOAD)
            vector_push(&image->segments,
                        {header.p_vaddr, header.p_offset, header.p_filesz, header.p_flags & PF_X});
        else if (header.p_type == PT_NOTE)
            read_build_id(image, bytes, header.p_align);
        else if (header.p_type == PT_GNU_EH_FRAME)
            image->eh_frame.header = (struct cfi_section){bytes, header.p_vaddr};
        else if (header.p_type == PT_DYNAMIC)
            dynamic = bytes;
    }
    return dynamic;
}

// Copied, so that the names end in NUL whatever becomes of the file.
static struct bytes read_section_names(struct image *image, Elf *elf)
{
    size_t index;
    GElf_Shdr header;
    if (elf_getshdrstrndx(elf, &index) != 0 || !gelf_getshdr(elf_getscn(elf, index), &header))
        return (struct bytes){0};
    struct bytes names = file_part(image, header.sh_offset, header.sh_size);
    names.data = (uint8_t *)arena_copy_text(&image->storage, (char *)names.data, names.size);
    return names;
}

static void read_sections(struct image *image, Elf *elf)
{
    struct bytes names = read_section_names(image, elf);
    GElf_Shdr header;
    for (size_t i = 0; gelf_getshdr(elf_getscn(elf, i), &header); i++) {
        struct bytes bytes =
            file_part(image, header.sh_offset, header.sh_type == SHT_NOBITS ? 0 : header.sh_size);
        const char *name = header.sh_name < names.size ? (char *)names.data + header.sh_name : "";
        vector_push(&image->sections, {name, header.sh_type, header.sh_link, header.sh_flags,
                                       header.sh_addr, header.sh_size, bytes});
        if (header.sh_type == SHT_NOTE)
            read_build_id(image, bytes, header.sh_addralign);
    }
}

static void start_libelf(void)
{
    elf_version(EV_CURRENT);
}

static struct error *read_headers(struct image *image)
{
    static pthread_once_t started = PTHREAD_ONCE_INIT;
    pthread_once(&started, start_libelf);
    Elf *elf = elf_memory((char *)image->file.bytes.data, image->file.bytes.size);
    GElf_Ehdr header;
    bool readable = gelf_getehdr(elf, &header) && header.e_ident[EI_DATA] == ELFDATA2LSB;
    if (readable) {
        image->machine = header.e_machine;
        image->entry = header.e_entry;
        image->is_32_bit = header.e_ident[EI_CLASS] == ELFCLASS32;
        struct bytes dynamic = read_segments(image, elf);
        read_sections(image, elf);
        if (!image->sections.count && !image->is_32_bit)
            add_dynamic_sections(image, dynamic);
    }
    elf_end(elf);
    return readable ? NULL : error_create("%s is not a little-endian ELF file", image->path);
}

static struct error *load_file(struct image *image, int fd)
{
    if (fstat(fd, &image->status) != 0 || !S_ISREG(image->status.st_mode))
        return error_create("%s is not a regular file", image->path);
    size_t size = image->status.st_size;
    if (size > COPIED_MAX_SIZE) {
        image->mapped_fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
        if (image->mapped_fd < 0 || lseek(fd, 0, SEEK_SET) != 0)
            return error_from_errno("cannot read %s", image->path);
        return file_load_fd(fd, image->path, &image->file);
    }
    uint8_t *copy = memory_resize(NULL, size, 1);
    ssize_t copied = TEMP_FAILURE_RETRY(pread(fd, copy, size, 0));
    image->file.bytes = (struct bytes){copy, MAX(copied, 0)};
    return copied < 0 ? error_from_errno("cannot read %s", image->path) : NULL;
}

static struct image *image_create(const char *path)
{
    struct image *image = NEW(struct image);
    image->path = string_copy(path);
    image->root_fd = image->mapped_fd = -1;
    return image;
}

void image_destroy(struct image *image)
{
    if (!image)
        return;
    close_at(&image->root_fd);
    close_at(&image->mapped_fd);
    file_contents_deinit(&image->file);
    vector_deinit(&image->segments);
    vector_deinit(&image->sections);
    arena_deinit(&image->storage);
    free(image->path);
    free(image);
}

struct error *image_open_for_names(int fd, const char *path, struct image **image)
{
    OWNED(image) *opened = image_create(path);
    TRY(load_file(opened, fd));
    TRY(read_headers(opened));
    *image = TAKE(opened);
    return NULL;
}

struct error *image_open(int fd, const char *path, int root_fd, struct image **image)
{
    TRY(image_open_for_names(fd, path, image));
    // Most targets share our root, and a descriptor for each of their files would add up.
    if (root_fd >= 0 && !is_our_root(root_fd))
        (*image)->root_fd = fcntl(root_fd, F_DUPFD_CLOEXEC, 0);
    find_unwind_tables(*image);
    return NULL;
}

struct error *image_open_path(const char *path, struct image **image)
{
    AUTO_CLOSE int fd = open_regular_file(-1, path);
    if (fd < 0 && errno == EINVAL)
        return error_create("%s is not a regular file", path);
    return fd < 0 ? error_from_errno("cannot open %s", path) : image_open(fd, path, -1, image);
}

struct error *image_from_memory(struct bytes bytes, const char *name, struct image **image)
{
    OWNED(image) *opened = image_create(name);
    struct buffer copy = {0};
    buffer_add(&copy, bytes.data, bytes.size);
    opened->file.bytes = buffer_bytes(&copy);
    TRY(read_headers(opened));
    find_unwind_tables(opened);
    *image = TAKE(opened);
    return NULL;
}

bool image_address_of_offset(const struct image *image, uint64_t offset, uint64_t *address)
{
    const struct segment *best = NULL;
    FOR_EACH (segment, &image->segments)
        if (offset - segment->offset < segment->file_size && (!best || !best->executable))
            best = segment;
    if (best)
        *address = offset - best->offset + best->address;
    return best;
}

struct bytes image_bytes_at(const struct image *image, uint64_t address)
{
    FOR_EACH (segment, &image->segments) {
        uint64_t skipped = address - segment->address;
        if (skipped < segment->file_size)
            return file_part(image, segment->offset + skipped, segment->file_size - skipped);
    }
    return (struct bytes){0};
}

const struct section *image_section(const struct image *image, const char *name)
{
    FOR_EACH (section, &image->sections)
        if (section->bytes.size && strcmp(section->name, name) == 0)
            return section;
    return NULL;
}

bool image_has_changed(const struct image *image)
{
    struct stat now;
    return image->mapped_fd >= 0 && fstat(image->mapped_fd, &now) == 0 &&
           (now.st_size != image->status.st_size ||
            memcmp(&now.st_mtim, &image->status.st_mtim, sizeof now.st_mtim) != 0);
}

void build_id_format(struct bytes id, char text[static BUILD_ID_TEXT_SIZE])
{
    static const char digits[] = "0123456789abcdef";
    for (size_t i = 0; i < id.size && id.size <= BUILD_ID_MAX_SIZE; i++) {
        *text++ = digits[id.data[i] / 16];
        *text++ = digits[id.data[i] % 16];
    }
    *text = '\0';
}
