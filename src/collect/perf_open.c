#include "collect/perf_open.h"

#include <errno.h>
#include <linux/seccomp.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "base/file.h"

int perf_open(struct perf_event_attr *attributes, struct perf_place place, int group_fd)
{
    bool in_cgroup = place.tid == -1 && place.scope && place.scope->cgroup_path;
    attributes->size = sizeof *attributes;
    return (int)syscall(SYS_perf_event_open, attributes,
                        in_cgroup ? place.scope->cgroup_fd : place.tid, place.cpu, group_fd,
                        PERF_FLAG_FD_CLOEXEC | (in_cgroup ? PERF_FLAG_PID_CGROUP : 0));
}

bool perf_is_refusal(int failure)
{
    return failure == EACCES || failure == EPERM || failure == ENOSYS;
}

int perf_open_idle(struct perf_event_attr *attributes, int cpu)
{
    // A machine's first event on a task makes the kernel wait for tens of milliseconds.
    int fd = perf_open(attributes, (struct perf_place){.tid = -1, .cpu = MAX(cpu, 0)}, -1);
    return fd >= 0 ? fd : perf_open(attributes, (struct perf_place){.tid = 0, .cpu = cpu}, -1);
}

bool perf_is_denied(void)
{
    struct perf_event_attr least = {.type = PERF_TYPE_SOFTWARE,
                                    .config = PERF_COUNT_SW_DUMMY,
                                    .disabled = 1,
                                    .exclude_kernel = 1,
                                    .exclude_hv = 1};
    AUTO_CLOSE int fd = perf_open_idle(&least, -1);
    return fd < 0 && errno != EMFILE && errno != ENFILE && errno != ENOMEM;
}

int perf_paranoia(void)
{
    return (int)file_read_number("/proc/sys/kernel/perf_event_paranoid", 2);
}

char *perf_remedy(int paranoia)
{
    return string_format("run sonde with sudo, or allow it with `sudo sysctl "
                         "kernel.perf_event_paranoid=%d`",
                         paranoia);
}

void perf_explain_denial(char **cause, char **remedy)
{
    int paranoia = perf_paranoia();
    bool is_filtered = procfs_status_number(getpid(), "Seccomp") == SECCOMP_MODE_FILTER;
    if (paranoia > 2 && !is_filtered) {
        *cause = string_format("kernel.perf_event_paranoid is %d, which denies perf events to "
                               "ordinary users",
                               paranoia);
        *remedy = perf_remedy(2);
    } else if (is_filtered) {
        *cause = string_copy("a seccomp filter denies perf_event_open");
        *remedy = string_copy("in Docker, start the container with `--cap-add PERFMON`");
    } else {
        *cause = string_copy("this kernel has no perf events, or a security module denies them");
        *remedy = string_copy("use a kernel built with CONFIG_PERF_EVENTS, or see its audit log");
    }
}

static struct error *explain_refusal(const struct perf_event_attr *attributes,
                                     struct perf_place place)
{
    AUTO_FREE char *cause = NULL, *remedy = NULL;
    if (perf_is_denied()) {
        perf_explain_denial(&cause, &remedy);
        return error_create("%s; %s", cause, remedy);
    }
    int64_t owner = place.tid > 0 ? procfs_status_number(place.tid, "Uid") : -1;
    if (owner >= 0 && owner != getuid())
        return error_create("task %d belongs to user %d; run sonde as that user, or with sudo",
                            place.tid, (int)owner);
    bool is_raw =
        attributes->type == PERF_TYPE_TRACEPOINT && attributes->sample_type & PERF_SAMPLE_RAW;
    int needed = is_raw ? -1 : place.tid == -1 ? 0 : !attributes->exclude_kernel ? 1 : 2;
    if (perf_paranoia() <= needed)
        return error_create("the kernel refuses it, as it does for a task that has changed its "
                            "privileges; run sonde with sudo");
    remedy = perf_remedy(needed);
    return error_create("%s needs more than kernel.perf_event_paranoid=%d allows; %s",
                        is_raw            ? "a tracepoint's data"
                        : place.tid == -1 ? "observing whole CPUs"
                                          : "observing the kernel",
                        perf_paranoia(), remedy);
}

static struct error *explain(int failure, const struct perf_event_attr *attributes,
                             struct perf_place place)
{
    struct rlimit descriptors = {0};
    switch (failure) {
    case EACCES:
    case EPERM:
    case ENOSYS:
        return explain_refusal(attributes, place);
    case ESRCH:
        return error_create("task %d has ended", place.tid);
    case EMFILE:
        getrlimit(RLIMIT_NOFILE, &descriptors);
        return error_create("the limit of %ju open files is used up; raise it with `ulimit -n`, or "
                            "choose fewer threads with -t",
                            (uintmax_t)descriptors.rlim_cur);
    case ENOENT:
    case ENODEV:
    case EOPNOTSUPP:
        return error_create("this machine does not have it (a virtual machine often has no "
                            "hardware counters); `sonde list` shows what it has");
    case ENOSPC:
    case EBUSY:
        return error_create("the hardware for it is in use; stop the other profiler or debugger");
    case EINVAL:
        return error_create("the kernel does not accept it with these settings");
    default:
        return error_create("%s", strerror(failure));
    }
}

struct error *perf_explain_cause(int failure, const struct perf_event_attr *attributes,
                                 struct perf_place place)
{
    struct error *error = explain(failure, attributes, place);
    error->code = failure;
    return error;
}

struct error *perf_explain(int failure, const char *event_name,
                           const struct perf_event_attr *attributes, struct perf_place place)
{
    return error_wrap(perf_explain_cause(failure, attributes, place), "cannot open the event %s",
                      event_name);
}
