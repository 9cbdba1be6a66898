#include "collect/system/cgroup.h"

#include <limits.h>

#include "base/file.h"
#include "base/text.h"

// Version 1 spells "no limit" as the highest multiple of the page size.
#define NO_MEMORY_LIMIT (UINT64_C(1) << 62)

enum cgroup_file {
    FILE_LIMIT,
    FILE_PERIOD,
    FILE_USAGE,
    FILE_STAT,
    CGROUP_FILES
};

struct cgroup_level {
    char *folder;
    struct kernel_file files[CGROUP_FILES];
};

static const char *const controller_names[CONTROLLERS] = {"memory", "cpu", "cpuacct", "cpuset"};

void cgroup_reader_deinit(struct cgroup_reader *reader)
{
    for (size_t controller = 0; controller < CONTROLLERS; controller++) {
        FOR_EACH (level, &reader->chains[controller]) {
            free(level->folder);
            for (size_t file = 0; file < CGROUP_FILES; file++)
                kernel_file_deinit(&level->files[file]);
        }
        vector_deinit(&reader->chains[controller]);
    }
    numbers_deinit(&reader->cpus);
}

// In a list like "rw,cpu,cpuacct", which ends with its line or at a colon.
static bool is_listed(const char *list, const char *name)
{
    for (;; list++) {
        size_t length = strcspn(list, ",:\n");
        if (length == strlen(name) && text_starts_with(list, name))
            return true;
        list += length;
        if (*list != ',')
            return false;
    }
}

// From lines like "4:cpu,cpuacct:/path". Version 2 has the controllers that no line lists.
static char *find_path(const char *memberships, const char *controller, bool *is_v1)
{
    const char *path = after_label(memberships, "0::");
    for (const char *line = memberships; *line; line = next_line(line)) {
        const char *list = strchr(line, ':');
        if (list && is_listed(list + 1, controller) && strchr(list + 1, ':')) {
            path = strchr(list + 1, ':') + 1;
            *is_v1 = true;
        }
    }
    return string_format("%.*s", (int)strcspn(path, "\n"), path);
}

// `line` is like "35 24 0:30 /shown /sys/fs/cgroup/cpu rw shared:9 - cgroup cgroup rw,cpu".
static bool mounts_controller(const char *line, const char *controller, bool is_v1)
{
    const char *type = is_v1 ? " - cgroup " : " - cgroup2 ";
    const char *at = memmem(line, next_line(line) - line, type, strlen(type));
    if (!at || !is_v1)
        return at;
    at = strchr(at + strlen(type), ' ');
    return at && is_listed(at + 1, controller);
}

static void add_levels(struct cgroup_chain *chain, const char *mount, const char *path)
{
    char shown[PATH_MAX], point[PATH_MAX];
    for (int skipped = 0; skipped < 3; skipped++)
        scan_figure(&mount);
    if (!scan_word(&mount, "", shown, sizeof shown) || !scan_word(&mount, "", point, sizeof point))
        return;
    // A container's mount shows only its own part of the hierarchy.
    size_t hidden = strcmp(shown, "/") == 0 ? 0 : strlen(shown);
    if (strncmp(path, shown, hidden) != 0 || (path[hidden] && path[hidden] != '/'))
        return;
    path += hidden;
    for (int length = (int)strlen(path); length >= 0; length--)
        if (!length || (path[length - 1] != '/' && (!path[length] || path[length] == '/')))
            vector_push(chain, {string_format("%s%.*s", point, length, path)});
}

static void locate(const char *root, struct cgroup_reader *reader)
{
    AUTO_FREE char *memberships = reader->pid
                                      ? file_read_text("%s/proc/%d/cgroup", root, reader->pid)
                                      : file_read_text("%s/proc/self/cgroup", root);
    AUTO_FREE char *mounts = file_read_text("%s/proc/self/mountinfo", root);
    for (size_t controller = 0; memberships && mounts && controller < CONTROLLERS; controller++) {
        struct cgroup_chain *chain = &reader->chains[controller];
        AUTO_FREE char *path = find_path(memberships, controller_names[controller], &chain->is_v1);
        for (const char *line = mounts; *line && *path && !chain->count; line = next_line(line))
            if (mounts_controller(line, controller_names[controller], chain->is_v1))
                add_levels(chain, line, path);
    }
    reader->is_located = true;
}

static const char *read_file(struct kernel_files *files, struct cgroup_level *level,
                             enum cgroup_file file, const char *name)
{
    return kernel_file_read(files, &level->files[file], "%s/%s", level->folder, name);
}

static void read_memory(struct kernel_files *files, struct cgroup_chain *chain,
                        struct cgroup_figures *figures)
{
    bool v1 = chain->is_v1;
    struct cgroup_level *tightest = NULL;
    FOR_EACH (level, chain) {
        uint64_t limit = first_figure(
            read_file(files, level, FILE_LIMIT, v1 ? "memory.limit_in_bytes" : "memory.max"));
        if (limit < NO_MEMORY_LIMIT && limit <= figures->memory_limit) {
            figures->memory_limit = limit;
            tightest = level;
        }
    }
    if (!tightest)
        return;
    figures->memory_used = first_figure(
        read_file(files, tightest, FILE_USAGE, v1 ? "memory.usage_in_bytes" : "memory.current"));
    uint64_t spare = labelled_figure(read_file(files, tightest, FILE_STAT, "memory.stat"),
                                     v1 ? "total_inactive_file " : "inactive_file ");
    if (figures->memory_used != FIGURE_UNKNOWN && spare <= figures->memory_used)
        figures->memory_used -= spare;
}

static uint64_t read_quota(struct kernel_files *files, struct cgroup_level *level, bool v1)
{
    const char *at = read_file(files, level, FILE_LIMIT, v1 ? "cpu.cfs_quota_us" : "cpu.max");
    uint64_t quota = figure_times(scan_figure(&at), SECOND);
    if (quota == FIGURE_UNKNOWN)
        return quota;
    uint64_t period =
        first_figure(v1 ? read_file(files, level, FILE_PERIOD, "cpu.cfs_period_us") : at);
    return period && period != FIGURE_UNKNOWN ? quota / period : FIGURE_UNKNOWN;
}

static void read_cpu(struct kernel_files *files, struct cgroup_chain *chain,
                     struct cgroup_chain *accounts, struct cgroup_figures *figures)
{
    struct cgroup_level *tightest = NULL;
    FOR_EACH (level, chain) {
        uint64_t limit = read_quota(files, level, chain->is_v1);
        if (limit != FIGURE_UNKNOWN && limit <= figures->cpu_limit) {
            figures->cpu_limit = limit;
            tightest = level;
        }
    }
    if (!tightest)
        return;
    const char *text = read_file(files, tightest, FILE_STAT, "cpu.stat");
    figures->periods = labelled_figure(text, "nr_periods ");
    figures->throttled_periods = labelled_figure(text, "nr_throttled ");
    if (!chain->is_v1) {
        figures->throttled = figure_times(labelled_figure(text, "throttled_usec "), MICROSECOND);
        figures->cpu_used = figure_times(labelled_figure(text, "usage_usec "), MICROSECOND);
        return;
    }
    figures->throttled = labelled_figure(text, "throttled_time ");
    if (accounts->count == chain->count)
        figures->cpu_used = first_figure(read_file(files, &accounts->items[tightest - chain->items],
                                                   FILE_USAGE, "cpuacct.usage"));
}

static void read_cpuset(struct kernel_files *files, struct cgroup_reader *reader,
                        struct system_reading *reading)
{
    struct cgroup_chain *chain = &reader->chains[CONTROLLER_CPUSET];
    FOR_EACH (level, chain) {
        const char *at =
            read_file(files, level, FILE_LIMIT,
                      chain->is_v1 ? "cpuset.effective_cpus" : "cpuset.cpus.effective");
        char list[4 * KIB];
        reader->cpus.count = 0;
        if (!scan_word(&at, "", list, sizeof list) || !numbers_parse(&reader->cpus, list))
            continue;
        FOR_EACH (cpu, &reading->cpus)
            cpu->is_allowed = numbers_contain(&reader->cpus, (int)cpu->number);
        return;
    }
}

void cgroup_read(struct kernel_files *files, struct cgroup_reader *reader,
                 struct system_reading *reading)
{
    if (!reader->is_located)
        locate(files->root, reader);
    memset(&reading->cgroup, 0xff, sizeof reading->cgroup); // FIGURE_UNKNOWN throughout
    read_memory(files, &reader->chains[CONTROLLER_MEMORY], &reading->cgroup);
    read_cpu(files, &reader->chains[CONTROLLER_CPU], &reader->chains[CONTROLLER_CPUACCT],
             &reading->cgroup);
    read_cpuset(files, reader, reading);
}
