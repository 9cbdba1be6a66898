#include "collect/system/disks.h"

#include <fcntl.h>
#include <stdio.h>

#include "base/file.h"
#include "base/text.h"
#include "collect/counters/folder.h"

void disk_reader_deinit(struct disk_reader *reader)
{
    kernel_file_deinit(&reader->diskstats);
    system_reading_deinit(&reader->known);
}

// Virtual disks claim to rotate, whatever lies behind them.
static bool may_rotate(const char *name)
{
    static const char *const virtual[] = {"vd", "xvd", "loop", "nbd", "rbd"};
    for (size_t i = 0; i < ARRAY_LENGTH(virtual); i++)
        if (text_starts_with(name, virtual[i]))
            return false;
    return true;
}

// `whole` is the last whole disk before it.
static void describe(const char *root, struct disk_figures *disk, const struct disk_figures *whole)
{
    AUTO_FREE char *folder = string_format("%s/sys/block/%s", root, disk->name);
    for (char *at = folder + strlen(folder) - strlen(disk->name); (at = strchr(at, '/'));)
        *at = '!';
    disk->is_whole = access(folder, F_OK) == 0;
    if (!disk->is_whole) {
        disk->is_rotating = whole->is_rotating;
        return;
    }
    CLEANUP(folder_deinit) struct folder below = folder_list(AT_FDCWD, "%s/slaves", folder);
    disk->is_stacked = below.count || text_starts_with(disk->name, "loop");
    AUTO_FREE char *alias =
        text_starts_with(disk->name, "dm-") ? file_read_text("%s/dm/name", folder) : NULL;
    snprintf(disk->alias, sizeof disk->alias, "%s", alias ? alias : "");
    AUTO_FREE char *rotational =
        may_rotate(disk->name) ? file_read_text("%s/queue/rotational", folder) : NULL;
    disk->is_rotating = rotational && *rotational == '1';
}

static bool scan_disk(const char *at, const struct system_reading *known, size_t position,
                      struct disk_figures *disk, bool *is_new)
{
    uint64_t major = scan_figure(&at), minor = scan_figure(&at);
    *disk = (struct disk_figures){.major = (unsigned)major, .minor = (unsigned)minor};
    if (major > UINT32_MAX || minor > UINT32_MAX ||
        !scan_word(&at, "", disk->name, sizeof disk->name))
        return false;
    const struct disk_figures *earlier = system_find_disk(known, disk->name, position);
    *is_new = !earlier || earlier->major != major || earlier->minor != minor;
    if (!*is_new)
        *disk = *earlier;
    for (size_t counter = 0; counter < DISK_COUNTERS; counter++)
        disk->counters[counter] = scan_figure(&at);
    return true;
}

void disks_read(struct kernel_files *files, struct disk_reader *reader,
                struct system_reading *reading)
{
    struct disk_figures disk, whole = {0};
    reading->disks.count = 0;
    for (const char *line = kernel_file_read(files, &reader->diskstats, "/proc/diskstats"); *line;
         line = next_line(line)) {
        bool is_new;
        if (!scan_disk(line, &reader->known, reading->disks.count, &disk, &is_new))
            continue;
        if (is_new)
            describe(files->root, &disk, &whole);
        if (disk.is_whole)
            whole = disk;
        vector_push(&reading->disks, disk);
    }
    reader->known.disks.count = 0;
    FOR_EACH (read, &reading->disks)
        vector_push(&reader->known.disks, *read);
}
