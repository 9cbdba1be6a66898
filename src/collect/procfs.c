#include "collect/procfs.h"

#include <ctype.h>
#include <dirent.h>
#include <sys/stat.h>

#include "base/file.h"

#define MAX_RANGE 65536
#define FIRST_PID_NAMESPACE_INODE 0xeffffffc

void numbers_deinit(struct numbers *numbers)
{
    vector_deinit(numbers);
}

bool numbers_contain(const struct numbers *numbers, int number)
{
    FOR_EACH (listed, numbers)
        if (*listed == number)
            return true;
    return false;
}

static bool read_number(const char **text, long *number)
{
    if (!isdigit((unsigned char)**text))
        return false;
    *number = strtol(*text, (char **)text, 10);
    return *number <= INT32_MAX;
}

bool numbers_parse(struct numbers *numbers, const char *list)
{
    do {
        long first, last;
        if (!read_number(&list, &first))
            return false;
        last = first;
        if (*list == '-') {
            list++;
            if (!read_number(&list, &last) || last < first || last - first > MAX_RANGE)
                return false;
        }
        for (long number = first; number <= last; number++)
            if (!numbers_contain(numbers, (int)number))
                vector_push(numbers, (int)number);
    } while (*list++ == ',');
    return list[-1] == '\0';
}

void procfs_online_cpus(struct numbers *cpus)
{
    AUTO_FREE char *list = file_read_text("/sys/devices/system/cpu/online");
    if (list && numbers_parse(cpus, list))
        return;
    for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_ONLN); cpu++)
        vector_push(cpus, cpu);
}

static void list_numbered_entries(const char *path, struct numbers *numbers)
{
    DIR *directory = opendir(path);
    if (!directory)
        return;
    for (const struct dirent *entry; (entry = readdir(directory));) {
        const char *name = entry->d_name;
        long number;
        if (read_number(&name, &number))
            vector_push(numbers, (int)number);
    }
    closedir(directory);
}

void procfs_processes(struct numbers *pids)
{
    list_numbered_entries("/proc", pids);
}

void procfs_threads(pid_t pid, struct numbers *tids)
{
    AUTO_FREE char *path = string_format("/proc/%d/task", pid);
    list_numbered_entries(path, tids);
}

void procfs_descendants(pid_t pid, struct numbers *pids)
{
    CLEANUP(numbers_deinit) struct numbers all = {0}, parents = {0}, family = {0};
    procfs_processes(&all);
    FOR_EACH (process, &all)
        vector_push(&parents, (int)procfs_status_number(*process, "PPid"));
    vector_push(&family, pid);
    for (size_t next = 0; next < family.count; next++) {
        for (size_t i = 0; i < all.count; i++) {
            if (parents.items[i] == family.items[next] && !numbers_contain(&family, all.items[i])) {
                vector_push(&family, all.items[i]);
                vector_push(pids, all.items[i]);
            }
        }
    }
}

char *procfs_status(pid_t tid, const char *field)
{
    AUTO_FREE char *status = file_read_text("/proc/%d/status", tid);
    AUTO_FREE char *label = string_format("\n%s:\t", field);
    const char *value = status ? strstr(status, label) : NULL;
    if (!value)
        return NULL;
    value += strlen(label);
    return string_format("%.*s", (int)strcspn(value, "\n"), value);
}

int64_t procfs_status_number(pid_t tid, const char *field)
{
    AUTO_FREE char *value = procfs_status(tid, field);
    return value ? strtoll(value, NULL, 10) : -1;
}

bool procfs_is_alive(pid_t tid)
{
    AUTO_FREE char *state = procfs_status(tid, "State");
    return state && *state != 'Z' && *state != 'X';
}

bool procfs_is_asleep(pid_t tid)
{
    AUTO_FREE char *state = procfs_status(tid, "State");
    return state && strchr("SDTtI", *state);
}

uint64_t procfs_stat_number(pid_t tid, unsigned field)
{
    AUTO_FREE char *line = file_read_text("/proc/%d/stat", tid);
    const char *at = line ? strrchr(line, ')') : NULL; // the end of field 2, the name
    for (unsigned passed = 2; at && passed < field; passed++)
        at = strchr(at + 1, ' ');
    return at ? strtoull(at, NULL, 10) : 0;
}

bool procfs_is_first_pid_namespace(void)
{
    struct stat status;
    return stat("/proc/self/ns/pid", &status) == 0 && status.st_ino == FIRST_PID_NAMESPACE_INODE;
}
