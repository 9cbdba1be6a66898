// What /proc and /sys say about tasks and CPUs.
#pragma once

#include <sys/types.h>

#include "base/vector.h"

// PIDs, TIDs or CPUs.
struct numbers {
    VECTOR_FIELDS(int);
};

void numbers_deinit(struct numbers *numbers);
bool numbers_contain(const struct numbers *numbers, int number);
// Adds those of a list such as "0-3,8". False if it is no such list.
bool numbers_parse(struct numbers *numbers, const char *list);

// These add to the list; a task that is gone adds nothing.
void procfs_online_cpus(struct numbers *cpus);
void procfs_processes(struct numbers *pids);
void procfs_threads(pid_t pid, struct numbers *tids);
void procfs_descendants(pid_t pid, struct numbers *pids);

// The value of a line of /proc/TID/status, which the caller frees, or NULL.
char *procfs_status(pid_t tid, const char *field);
// The number that such a value starts with, or -1.
int64_t procfs_status_number(pid_t tid, const char *field);
// False for a task that has ended, even if it has not been waited for.
bool procfs_is_alive(pid_t tid);
bool procfs_is_asleep(pid_t tid);
// A field of /proc/TID/stat after the name, numbered as in proc(5); 0 if it cannot be read.
uint64_t procfs_stat_number(pid_t tid, unsigned field);

// False in a container that numbers its processes for itself.
bool procfs_is_first_pid_namespace(void);
