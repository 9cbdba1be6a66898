#include "collect/system/disks.h"

#include <fcntl.h>
#include <stdio.h>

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

static bool exists(const struct kernel_files *files, const char *folder, const char *name)
{
    AUTO_FREE char *path = string_format("%s%s/%s", files->root, folder, name);
    return faccessat(AT_FDCWD, path, F_OK, AT_EACCESS | AT_SYMLINK_NOFOLLOW) == 0;
}

static const char *read_once(struct kernel_files *files, const char *folder, const char *name)
{
    CLEANUP(kernel_file_deinit) struct kernel_file file = {0};
    return kernel_file_read(files, &file, "%s/%s", folder, name);
}

// Only a disk with no hardware of its own can lie on others.
static void describe_virtual(struct kernel_files *files, const char *folder,
                             struct disk_figures *disk)
{
    disk->is_stacked = text_starts_with(disk->name, "loop");
    if (disk->is_stacked)
        return;
    CLEANUP(folder_deinit)
    struct folder below = folder_list(AT_FDCWD, "%s%s/slaves", files->root, folder);
    disk->is_stacked = below.count;
    const char *alias = read_once(files, folder, "dm/name");
    snprintf(disk->alias, sizeof disk->alias, "%.*s", (int)strcspn(alias, "\n"), alias);
}

// `whole` is the last whole disk before it, or NULL.
static void describe(struct kernel_files *files, struct disk_figures *disk,
                     const struct disk_figures *whole)
{
    AUTO_FREE char *folder = string_format("/sys/block/%s", disk->name);
    for (char *at = folder + strlen("/sys/block/"); (at = strchr(at, '/'));)
        *at = '!';
    bool is_hardware = exists(files, folder, "device");
    disk->is_whole = is_hardware || exists(files, folder, ".");
    if (!disk->is_whole) {
        disk->is_rotating = whole && whole->is_rotating;
        return;
    }
    if (!is_hardware)
        describe_virtual(files, folder, disk);
    disk->is_rotating =
        may_rotate(disk->name) && *read_once(files, folder, "queue/rotational") == '1';
}

static bool scan_disk(const char *at, struct disk_figures *disk)
{
    uint64_t major = scan_figure(&at), minor = scan_figure(&at);
    *disk = (struct disk_figures){.major = (unsigned)major, .minor = (unsigned)minor};
    bool is_named = scan_word(&at, "", disk->name, sizeof disk->name);
    for (size_t counter = 0; counter < DISK_COUNTERS; counter++)
        disk->counters[counter] = scan_figure(&at);
    return is_named && major <= UINT32_MAX && minor <= UINT32_MAX;
}

static bool recall(const struct system_reading *known, size_t position, struct disk_figures *disk)
{
    const struct disk_figures *earlier = system_find_disk(known, disk->name, position);
    if (!earlier || earlier->major != disk->major || earlier->minor != disk->minor)
        return false;
    memcpy(disk, earlier, offsetof(struct disk_figures, counters));
    return true;
}

void disks_read(struct kernel_files *files, struct disk_reader *reader,
                struct system_reading *reading)
{
    reading->disks.count = 0;
    for (const char *line = kernel_file_read(files, &reader->diskstats, "/proc/diskstats"); *line;
         line = next_line(line)) {
        vector_reserve(&reading->disks, 1);
        reading->disks.count += scan_disk(line, &reading->disks.items[reading->disks.count]);
    }
    const struct disk_figures *whole = NULL;
    FOR_EACH (disk, &reading->disks) {
        if (!recall(&reader->known, disk - reading->disks.items, disk))
            describe(files, disk, whole);
        whole = disk->is_whole ? disk : whole;
    }
    reader->known.disks.count = 0;
    FOR_EACH (disk, &reading->disks)
        vector_push(&reader->known.disks, *disk);
}
