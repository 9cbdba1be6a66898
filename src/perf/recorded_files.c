#include "perf/recorded_files.h"

#include <linux/fs.h>
#include <sys/ioctl.h>

#include "base/clock.h"
#include "base/text.h"
#include "binary/regular_file.h"
#include "perf/recorded_kernel.h"

#define MAX_FILES_NAMED 3

void recorded_files_deinit(struct recorded_files *files)
{
    program_search_deinit(&files->search);
    string_table_deinit(&files->missing);
}

// A linker's new output often gets the number of the inode that it has just freed, but never its
// generation.
static bool has_other_generation(int fd, uint32_t generation)
{
    long present = 0;
    return generation && ioctl(fd, FS_IOC_GETVERSION, &present) == 0 &&
           (uint32_t)present != generation;
}

static struct image *open_same_inode(const struct recorded_files *files,
                                     const struct mapped_file *file, uint32_t generation)
{
    AUTO_CLOSE int fd = file->inode ? open_regular_file(-1, file->path) : -1;
    struct stat status;
    if (fd < 0 || fstat(fd, &status) != 0 || has_other_generation(fd, generation) ||
        status.st_mtim.tv_sec * (int64_t)SECOND + status.st_mtim.tv_nsec > files->written)
        return NULL;
    return mapped_file_open(file, 0);
}

static struct image *open_vdso(const struct recorded_files *files, const struct mapped_file *file)
{
    OWNED(image) *image = mapped_file_open(file, 0);
    bool is_same = image && (*file->build_id ? strcmp(image->build_id, file->build_id) == 0
                                             : layout_is_of_this_machine(files->layout));
    return is_same ? TAKE(image) : NULL;
}

struct image *recorded_files_open(struct recorded_files *files, const struct mapped_file *file,
                                  uint64_t generation)
{
    struct image *image = strcmp(file->path, "[vdso]") == 0 ? open_vdso(files, file) : NULL;
    if (!image)
        image = program_file_find(&files->search, file->path, file->build_id);
    if (!image && !*file->build_id)
        image = open_same_inode(files, file, (uint32_t)generation);
    if (!image) {
        string_table_intern(&files->missing, file->path, strlen(file->path));
        return NULL;
    }
    free(image->path);
    image->path = string_copy(file->path);
    return image;
}

void recorded_files_explain(const struct recorded_files *files, struct profile *profile)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    size_t count = 0;
    FOR_EACH (module, &profile->modules) {
        const char *path = profile_text(profile, module->path);
        if (string_table_find(&files->missing, path, strlen(path)) != NOT_FOUND &&
            ++count <= MAX_FILES_NAMED)
            buffer_format(&text, "%s%s", count > 1 ? ", " : "", path);
    }
    if (count > MAX_FILES_NAMED)
        buffer_format(&text, " and %zu more", count - MAX_FILES_NAMED);
    buffer_format(&text, " %s gone or not shown to be what ran, so frames there have no names",
                  count > 1 ? "are" : "is");
    if (count)
        profile_add_note(profile, buffer_string(&text),
                         "give the builds that ran with --binary or --symbols");
}
