#include "machine/identity.h"

#include <fcntl.h>

#include "base/clock.h"
#include "base/file.h"
#include "binary/regular_file.h"
#include "machine/live_process.h"

#define START_TIME_FIELD 22

// The last number on a line of /proc/PID/status: the innermost PID, or the user for files.
static int64_t last_in_status(pid_t pid, const char *key, int64_t otherwise)
{
    AUTO_FREE char *status = file_read_text("/proc/%d/status", pid);
    char *line = status ? strstr(status, key) : NULL;
    if (!line)
        return otherwise;
    *strchrnul(line + 1, '\n') = '\0';
    return strtoll(strrchr(line, '\t') ?: line, NULL, 10);
}

static uint64_t read_start_time(pid_t pid)
{
    AUTO_FREE char *stat = file_read_text("/proc/%d/stat", pid);
    const char *field = stat ? strrchr(stat, ')') : NULL;
    for (int number = 2; field && number < START_TIME_FIELD; number++)
        field = strchr(field + 1, ' ');
    if (!field)
        return 0;
    uint64_t since_boot = strtoull(field, NULL, 10) * (SECOND / sysconf(_SC_CLK_TCK));
    uint64_t age = clock_read(CLOCK_BOOTTIME) - since_boot, now = clock_now();
    return age < now ? now - age : 0;
}

static int open_foreign_tmp(pid_t pid)
{
    AUTO_CLOSE int root_fd = process_open_root(pid);
    return root_fd < 0 ? -1 : locate_in_root(root_fd, "/tmp");
}

void identity_init(struct identity *identity, pid_t pid, bool is_live, uint64_t start_time)
{
    *identity = (struct identity){.inner_pid = pid, .user = geteuid(), .tmp_fd = -1};
    if (!is_live)
        return;
    identity->inner_pid = (pid_t)last_in_status(pid, "\nNSpid:", pid);
    identity->tmp_fd = open_foreign_tmp(pid);
    uint64_t forked_at = read_start_time(pid);
    identity->start_time = MAX(start_time, forked_at);
    identity_renew_user(identity, pid);
}

void identity_deinit(struct identity *identity)
{
    close_at(&identity->tmp_fd);
}

void identity_renew_user(struct identity *identity, pid_t pid)
{
    if (identity->user == 0)
        identity->user = (uid_t)last_in_status(pid, "\nUid:", 0);
}
