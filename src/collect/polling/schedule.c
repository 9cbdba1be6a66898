#include "collect/polling/schedule.h"

#include "base/file.h"

bool schedule_read(pid_t tid, struct schedule *schedule)
{
    AUTO_FREE char *line = file_read_text("/proc/%d/schedstat", tid);
    if (!line)
        return false;
    char *rest = line;
    schedule->running = strtoull(rest, &rest, 10);
    schedule->ready = strtoull(rest, &rest, 10);
    schedule->turns = strtoull(rest, &rest, 10);
    return true;
}

bool schedule_is_kept(void)
{
    struct schedule own;
    return schedule_read(getpid(), &own) && own.turns;
}
