#include "preload/segment.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "interpose.h"
#include "preload/environment.h"
#include "preload/runtime.h"
#include "system_call.h"

static struct shared_segment *attached;
static atomic_bool is_withdrawn;

// Not strtoull(), which newer headers rename to a symbol that only glibc has.
static uint64_t take_number(const char **text)
{
    uint64_t number = 0;
    for (; **text >= '0' && **text <= '9'; ++*text)
        number = number * 10 + (**text - '0');
    return number;
}

// In another one, the process's numbers would mean other tasks to the recorder.
static bool shares_pid_namespace(const struct shared_segment *shared)
{
    struct stat status = {0};
    return system_call(SYS_stat, "/proc/self/ns/pid", &status) == 0 &&
           status.st_ino == shared->pid_namespace;
}

void segment_attach(size_t size)
{
    const char *address = getenv(runtime.variable), *rest = address;
    long start = address ? system_call(SYS_shmat, take_number(&rest)) : -1;
    if (start < 0)
        return;
    struct shared_segment *shared = (struct shared_segment *)start;
    if (*rest++ != ':' || shared->key != take_number(&rest) || !shares_pid_namespace(shared)) {
        system_call(SYS_shmdt, shared);
        return;
    }
    system_call(SYS_madvise, shared, size, MADV_DONTDUMP);
    shared->programs_attached++;
    attached = shared;
    environment_remember(address);
}

struct shared_segment *segment(void)
{
    return attached && !is_withdrawn && !attached->is_closed ? attached : NULL;
}

void segment_follow_fork(void)
{
    // A parent that has no number is in another PID namespace.
    if (segment() && !system_call(SYS_getppid)) {
        attached->programs_started++;
        attached = NULL;
    }
}

void segment_check_recorder(void)
{
    int outcome = segment() ? pthread_mutex_trylock(&attached->recorder) : EBUSY;
    if (outcome == EBUSY)
        return;
    attached->is_closed = true;
    if (outcome == 0 || outcome == EOWNERDEAD)
        pthread_mutex_unlock(&attached->recorder);
}

void segment_withdraw(void)
{
    is_withdrawn = true;
}

bool segment_is_withdrawn(void)
{
    return is_withdrawn;
}

// AddressSanitizer refuses to start behind another library, for fear that it hides malloc().
EXPORTED const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
