// The kernel's ways of attaching a program. Each ends when its descriptor is closed, so nothing
// outlives sonde.
#include <errno.h>
#include <sys/syscall.h>

#include "base/file.h"
#include "collect/probe/libbpf.h"
#include "collect/probe/providers/provider.h"

// From Linux 6.6 on, one link holds any number of uprobes, and removes them all in the time of one.
#define ATTACH_MANY_UPROBES 48

struct many_uprobes {
    uint32_t program_fd, unused_fd, attach_type, link_flags;
    uint64_t path, offsets, semaphores, cookies;
    uint32_t count, flags, pid, padding;
};

static struct error *keep_link(int fd, const struct probe_site *site, struct numbers *fds)
{
    if (fd >= 0) {
        vector_push(fds, fd);
        return NULL;
    }
    int failure = errno;
    CLEANUP(arena_deinit) struct arena arena = {0};
    const char *what = keep_format(&arena, "attach to %s", probe_spell(&arena, site->probe));
    errno = failure;
    return error_from_bpf(what);
}

struct error *attach_raw_tracepoint(const struct hook *hook, int program_fd, struct numbers *fds)
{
    const char *name = hook->kernel_id ? NULL : hook->target;
    return keep_link(libbpf.bpf_raw_tracepoint_open(name, program_fd), hook->sites.items, fds);
}

struct error *attach_perf_event(struct perf_event_attr attributes, struct perf_place place,
                                const struct probe_site *site, int program_fd, struct numbers *fds)
{
    AUTO_CLOSE int event = perf_open(&attributes, place, -1);
    if (event < 0)
        return keep_link(event, site, fds);
    struct bpf_link_create_opts options;
    memset(&options, 0, sizeof options); // libbpf checks the padding too
    options.sz = sizeof options;
    options.perf_event.bpf_cookie = site->row;
    return keep_link(libbpf.bpf_link_create(program_fd, event, BPF_PERF_EVENT, &options), site,
                     fds);
}

int perf_source_type(const char *source)
{
    AUTO_FREE char *path = string_format("/sys/bus/event_source/devices/%s/type", source);
    return (int)file_read_number(path, -1);
}

static int link_many_uprobes(const struct hook *hook, int program_fd)
{
    size_t count = hook->sites.count;
    AUTO_FREE uint64_t *offsets = NEW_ARRAY(uint64_t, 3 * count);
    uint64_t *semaphores = offsets + count, *cookies = semaphores + count;
    FOR_EACH (site, &hook->sites) {
        offsets[site->row] = site->offset;
        semaphores[site->row] = site->semaphore;
        cookies[site->row] = site->row;
    }
    struct many_uprobes request = {
        program_fd,
        .attach_type = ATTACH_MANY_UPROBES,
        .path = (uintptr_t)hook->target,
        .offsets = (uintptr_t)offsets,
        .semaphores = (uintptr_t)semaphores,
        .cookies = (uintptr_t)cookies,
        .count = count,
        .pid = hook->pid,
    };
    return (int)syscall(SYS_bpf, BPF_LINK_CREATE, &request, sizeof request);
}

static struct error *attach_uprobes(const struct hook *hook, int program_fd, struct numbers *fds)
{
    int link = link_many_uprobes(hook, program_fd);
    if (link >= 0 || errno != EINVAL)
        return keep_link(link, hook->sites.items, fds);
    struct perf_event_attr attributes = {perf_source_type("uprobe"),
                                         .uprobe_path = (uintptr_t)hook->target};
    FOR_EACH (site, &hook->sites) {
        attributes.config = site->semaphore << 32;
        attributes.probe_offset = site->offset;
        TRY(attach_perf_event(attributes, (struct perf_place){hook->pid, -1}, site, program_fd,
                              fds));
    }
    return NULL;
}

struct hook uprobe_hook(const struct module_file *file, pid_t pid, const char *definitions)
{
    return (struct hook){definitions,
                         .program_type = BPF_PROG_TYPE_KPROBE,
                         .attach_type = ATTACH_MANY_UPROBES,
                         .may_sleep = true,
                         .attach = attach_uprobes,
                         .target = file->handle,
                         .pid = pid};
}
