#include "cli/io_devices.h"

#include "base/text.h"

#define MOST_SUGGESTED 12

void io_devices_deinit(struct io_devices *devices)
{
    FOR_EACH (name, &devices->names)
        free(*name);
    vector_deinit(&devices->names);
}

void io_devices_add(struct io_devices *devices, const char *operand)
{
    AUTO_FREE char *list = string_copy(operand);
    for (char *rest = list, *name; (name = strsep(&rest, ","));) {
        AUTO_FREE char *path = *name == '/' ? realpath(name, NULL) : NULL;
        name = path ? path : name;
        if (strcmp(name, "ALL") == 0)
            devices->is_all = true;
        else
            vector_push(
                &devices->names,
                string_copy(text_starts_with(name, "/dev/") ? name + strlen("/dev/") : name));
    }
}

static bool has_name(const struct disk_figures *disk, const char *name)
{
    return strcmp(disk->name, name) == 0 || (*disk->alias && strcmp(disk->alias, name) == 0);
}

static struct error *check_name(const char *name, const struct system_reading *reading)
{
    CLEANUP(buffer_deinit) struct buffer known = {0};
    size_t count = 0;
    FOR_EACH (disk, &reading->disks) {
        if (has_name(disk, name))
            return NULL;
        if (disk->is_whole && disk_was_used(NULL, disk) && count++ < MOST_SUGGESTED)
            buffer_format(&known, "%s, ", disk->name);
    }
    return error_create("there is no device '%s'; try %sor ALL", name, buffer_string(&known));
}

struct error *io_devices_check(const struct io_devices *devices,
                               const struct system_reading *reading)
{
    FOR_EACH (name, &devices->names)
        TRY(check_name(*name, reading));
    return NULL;
}

static bool is_named(const struct io_devices *devices, const struct disk_figures *disk)
{
    FOR_EACH (name, &devices->names)
        if (has_name(disk, *name))
            return true;
    return false;
}

// `whole` is the disk that it is a partition of, or itself.
static bool is_chosen(const struct io_devices *devices, const struct disk_figures *disk,
                      const struct disk_figures *whole)
{
    if (is_named(devices, disk))
        return true;
    if (!disk->is_whole && !devices->with_partitions)
        return false;
    return devices->is_all ||
           (devices->names.count ? is_named(devices, whole) : disk_was_used(NULL, disk));
}

void io_devices_choose(const struct io_devices *devices, const struct system_reading *before,
                       const struct system_reading *after, struct io_report *report)
{
    const struct disk_figures *whole = after->disks.items;
    FOR_EACH (disk, &after->disks) {
        whole = disk->is_whole ? disk : whole;
        if (!is_chosen(devices, disk, whole))
            continue;
        size_t position = disk - after->disks.items;
        if (!devices->omits_idle ||
            disk_was_used(system_find_disk(before, disk->name, position), disk))
            vector_push(&report->rows,
                        {disk, devices->uses_aliases && *disk->alias ? disk->alias : disk->name,
                         system_disk_rates(before, after, disk)});
    }
}
