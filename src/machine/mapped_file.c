#include "machine/mapped_file.h"

#include <dirent.h>
#include <elf.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/auxv.h>

#include "base/clock.h"
#include "base/hash_index.h"
#include "base/text.h"
#include "binary/regular_file.h"
#include "machine/loaded_image.h"

#define DELETED " (deleted)"
#define MAX_DESCRIPTORS 256 // that are searched

bool mapped_file_has_path(const struct mapped_file *file)
{
    static const char *const anonymous[] = {"//", "/dev/zero", "/anon_hugepage", "/SYSV"};
    for (size_t i = 0; i < ARRAY_LENGTH(anonymous); i++)
        if (text_starts_with(file->path, anonymous[i]))
            return false;
    return *file->path == '/' || strcmp(file->path, "[vdso]") == 0;
}

// Every 64-bit process has the same one as sonde.
static struct image *open_vdso(const struct mapped_file *file)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    if (!header || file->start <= UINT32_MAX)
        return NULL;
    struct bytes bytes = {(const uint8_t *)header,
                          header->e_shoff + (size_t)header->e_shnum * header->e_shentsize};
    struct image *image = NULL;
    error_destroy(image_from_memory(bytes, file->path, &image));
    return image;
}

static uint64_t nanoseconds(struct timespec time)
{
    return time.tv_sec * SECOND + time.tv_nsec;
}

bool is_written_since(const struct stat *status, uint64_t time)
{
    uint64_t age = clock_read(CLOCK_REALTIME) - nanoseconds(status->st_mtim);
    return time && time <= clock_now() && age < clock_now() - time;
}

static struct image *open_candidate(const struct mapped_file *file, const char *name, int root_fd,
                                    int candidate_root_fd, const char *candidate)
{
    AUTO_CLOSE int fd = open_regular_file(candidate_root_fd, candidate);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0)
        return NULL;
    if (!*file->build_id && file->inode &&
        (status.st_ino != file->inode || is_written_since(&status, file->time)))
        return NULL;
    OWNED(image) *image = NULL;
    error_destroy(image_open(fd, name, root_fd, &image));
    return image && (!*file->build_id || strcmp(image->build_id, file->build_id) == 0) ? TAKE(image)
                                                                                       : NULL;
}

// The kernel keeps a deleted file for as long as it is mapped. The first link needs privilege.
static struct image *open_through_links(const struct mapped_file *file, const char *name,
                                        int root_fd)
{
    AUTO_FREE char *by_range = string_format("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, file->pid,
                                             file->start, file->start + file->size);
    AUTO_FREE char *program = string_format("/proc/%d/exe", file->pid);
    return open_candidate(file, name, root_fd, -1, by_range)
               ?: open_candidate(file, name, root_fd, -1, program);
}

// While the loader still maps a file, a copy from memory would be incomplete; but it has it open.
static struct image *open_through_descriptors(const struct mapped_file *file, const char *name,
                                              int root_fd)
{
    AUTO_FREE char *folder = string_format("/proc/%d/fd", file->pid);
    DIR *list = opendir(folder);
    if (!list)
        return NULL;
    struct image *image = NULL;
    const struct dirent *entry;
    for (size_t i = 0; i < MAX_DESCRIPTORS && !image && (entry = readdir(list)); i++) {
        char target[PATH_MAX] = "";
        AUTO_FREE char *link = string_format("%s/%s", folder, entry->d_name);
        if (readlink(link, target, sizeof target - 1) > 0 && text_starts_with(target, name))
            image = open_candidate(file, name, root_fd, -1, link);
    }
    closedir(list);
    return image;
}

struct image *mapped_file_open(const struct mapped_file *file, pid_t relative)
{
    if (strcmp(file->path, "[vdso]") == 0)
        return open_vdso(file);
    size_t length =
        strlen(file->path) - (text_ends_with(file->path, DELETED) ? strlen(DELETED) : 0);
    AUTO_FREE char *name = string_format("%.*s", (int)length, file->path);
    AUTO_CLOSE int root_fd = file->pid ? process_open_root(file->pid) : -1;
    if (root_fd < 0 && relative)
        root_fd = process_open_root(relative);
    // The kernel's events spell a path from the process's root, and /proc from sonde's.
    struct image *image = root_fd >= 0 ? open_candidate(file, name, root_fd, root_fd, name) : NULL;
    if (!image)
        image = open_candidate(file, name, root_fd, -1, name);
    if (image || !file->pid)
        return image;
    image =
        open_through_links(file, name, root_fd) ?: open_through_descriptors(file, name, root_fd);
    return image ?: loaded_image_copy(file, name);
}

uint64_t mapped_file_version(const struct mapped_file *file)
{
    AUTO_FREE char *under_root = string_format("/proc/%d/root%s", file->pid, file->path);
    struct stat status;
    if (stat(under_root, &status) != 0 && stat(file->path, &status) != 0)
        return 0;
    return hash_mix(nanoseconds(status.st_mtim)) ^ hash_mix(status.st_dev) ^ status.st_size;
}

// A line is like "7f3a1c028000-7f3a1c17d000 r-xp 00026000 fe:00 1312   /usr/lib/libc.so.6".
static bool parse_maps_line(char *line, struct mapped_file *file)
{
    file->start = strtoull(line, &line, 16);
    file->size = strtoull(line + (*line == '-'), &line, 16) - file->start;
    if (strnlen(line, 5) < 5 || line[3] != 'x')
        return false;
    file->offset = strtoull(line + 5, &line, 16);
    line += strspn(line, " ");
    file->inode = strtoull(line + strcspn(line, " "), &line, 10);
    file->path = line + strspn(line, " ");
    return true;
}

void mapped_files_parse(pid_t pid, char *maps,
                        void (*take)(void *context, const struct mapped_file *file), void *context)
{
    for (char *line; (line = strsep(&maps, "\n"));) {
        struct mapped_file file = {.pid = pid};
        if (parse_maps_line(line, &file))
            take(context, &file);
    }
}
