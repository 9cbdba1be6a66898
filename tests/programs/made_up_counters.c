// Preloaded into sonde, it stands in for hardware counters that the machine may lack.
//
// MADE_UP_COUNTERS lists "TYPE:CONFIG=VALUE/ENABLED/RUNNING", with CONFIG in hexadecimal, or
// "TYPE:CONFIG@CPU", which really counts the task's nanoseconds on that one CPU. Any other
// hardware event is unsupported, and a group holds at most MADE_UP_GROUP events.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#define MAX_FDS 1024

static long (*real_syscall)(long, ...);
static int group_sizes[MAX_FDS];

static long fail(int code)
{
    errno = code;
    return -1;
}

static long open_fixed(const char *text, int leader)
{
    const char *limit = getenv("MADE_UP_GROUP");
    if (leader >= 0 && limit && group_sizes[leader] >= atoi(limit))
        return fail(EINVAL);
    unsigned long long reading[3];
    for (int i = 0; i < 3; i++)
        reading[i] = strtoull(text + 1, (char **)&text, 10);
    int fd = memfd_create("counter", MFD_CLOEXEC);
    if (fd < 0 || fd >= MAX_FDS || pwrite(fd, reading, sizeof reading, 0) < 0)
        abort();
    group_sizes[fd] = 1;
    group_sizes[leader >= 0 ? leader : fd] += leader >= 0;
    return fd;
}

static long open_event(struct perf_event_attr attr, long pid, long cpu, int leader, long flags)
{
    if (attr.type == PERF_TYPE_SOFTWARE)
        return real_syscall(SYS_perf_event_open, &attr, pid, cpu, leader, flags);
    char key[64];
    int length = snprintf(key, sizeof key, " %u:%llx", attr.type, attr.config);
    for (const char *at = getenv("MADE_UP_COUNTERS"); (at = strstr(at, key)); at++) {
        if (at[length] == '=')
            return open_fixed(at + length, leader);
        if (at[length] == '@') {
            attr.type = PERF_TYPE_SOFTWARE;
            attr.config = PERF_COUNT_SW_TASK_CLOCK;
            cpu = atoi(at + length + 1);
            return real_syscall(SYS_perf_event_open, &attr, pid, cpu, leader, flags);
        }
    }
    return fail(ENOENT);
}

long syscall(long number, ...) // NOLINT(readability-inconsistent-declaration-parameter-name)
{
    va_list list;
    va_start(list, number);
    long words[6];
    for (int i = 0; i < 6; i++)
        words[i] = va_arg(list, long);
    va_end(list);
    real_syscall = dlsym(RTLD_NEXT, "syscall");
    if (number != SYS_perf_event_open)
        return real_syscall(number, words[0], words[1], words[2], words[3], words[4], words[5]);
    return open_event(*(struct perf_event_attr *)words[0], words[1], words[2], (int)words[3],
                      words[4]);
}
