#include "collect/zones/door.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/vfs.h>

#include "base/file.h"
#include "base/text.h"
#include "collect/preload.h"

#define NVTX_VARIABLE "NVTX_INJECTION64_PATH"
#define NVTX_LIBRARY "libsonde-nvtx.so"
#define OWN_ENTRIES 2
// Anyone may connect, but only so many are waited for.
#define MOST_CALLERS 256
// The memory is made as a program starts, so it has one of the first.
#define MOST_DESCRIPTORS_SEARCHED 512

void door_init(struct door *door, bool uses_tsc)
{
    *door = (struct door){.invitation.uses_tsc = uses_tsc};
    door->listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    // Binding to no name has the kernel choose an abstract one.
    struct sockaddr_un address = {AF_UNIX};
    if (getentropy(&door->invitation.secret, sizeof door->invitation.secret) == 0 &&
        bind(door->listener, (struct sockaddr *)&address, sizeof address.sun_family) == 0 &&
        listen(door->listener, SOMAXCONN) == 0 &&
        getsockname(door->listener, (struct sockaddr *)&address, &(socklen_t){sizeof address}) == 0)
        memcpy(door->invitation.socket, address.sun_path + 1, sizeof door->invitation.socket - 1);
    else
        close_at(&door->listener);
}

void door_deinit(struct door *door)
{
    close_at(&door->listener);
    FOR_EACH (caller, &door->callers)
        close(*caller);
    vector_deinit(&door->callers);
    for (size_t i = 0; i < MIN(door->environment.count, OWN_ENTRIES); i++)
        free(door->environment.items[i]);
    vector_deinit(&door->environment);
}

// Another tool's library stays, since there can be only one.
static char *nvtx_entry(void)
{
    const char *other = getenv(NVTX_VARIABLE);
    AUTO_FREE char *library = NULL;
    if (!other || !*other)
        error_destroy(preload_locate(NVTX_LIBRARY, &library));
    return string_format(NVTX_VARIABLE "=%s", library ?: other ?: "");
}

char *const *door_environment(struct door *door, char *const *base, bool is_paused)
{
    const struct zones_invitation *invitation = &door->invitation;
    vector_push(&door->environment,
                string_format(ZONES_VARIABLE "=%s:%" PRIu64 ":%d:%d", invitation->socket,
                              invitation->secret, invitation->uses_tsc, is_paused));
    vector_push(&door->environment, nvtx_entry());
    for (; *base; base++)
        if (!text_starts_with(*base, ZONES_VARIABLE "=") &&
            !text_starts_with(*base, NVTX_VARIABLE "="))
            vector_push(&door->environment, *base);
    vector_push(&door->environment, NULL);
    return door->environment.items;
}

static bool leads_to_zones(int folder, const char *link)
{
    static const char wanted[] = "/memfd:" ZONES_MEMFD " (deleted)";
    char found[sizeof wanted] = "";
    return readlinkat(folder, link, found, sizeof found) == sizeof wanted - 1 &&
           strcmp(found, wanted) == 0;
}

// The taker opens it with sonde's rights, so it must be no device or other file. Huge pages may
// run out when they are touched.
static bool is_zones_memory(int fd)
{
    AUTO_FREE char *link = file_name_of_descriptor(fd);
    struct statfs system;
    return leads_to_zones(AT_FDCWD, link) && fstatfs(fd, &system) == 0 &&
           system.f_type == TMPFS_MAGIC;
}

// False if the caller has yet to speak.
static bool hear(const struct door *door, int caller, door_taker *take, void *context)
{
    uint64_t secret = 0;
    union {
        struct cmsghdr header;
        char room[CMSG_LEN(sizeof(int))];
    } control = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){&secret, sizeof secret},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = CMSG_LEN(sizeof(int))};
    if (recvmsg(caller, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC) < 0)
        return errno != EAGAIN;
    AUTO_CLOSE int fd = -1;
    if (control.header.cmsg_type == SCM_RIGHTS)
        memcpy(&fd, CMSG_DATA(&control.header), sizeof fd);
    struct ucred peer;
    if (fd >= 0 && secret == door->invitation.secret && is_zones_memory(fd) &&
        getsockopt(caller, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0)
        take(context, peer.pid, fd);
    return true;
}

// An accept() that finds nobody has still made and freed a socket.
static int next_caller(const struct door *door)
{
    bool has_one = poll(&(struct pollfd){door->listener, POLLIN}, 1, 0) > 0;
    return has_one ? accept4(door->listener, NULL, NULL, SOCK_CLOEXEC) : -1;
}

void door_answer(struct door *door, door_taker *take, void *context)
{
    for (int caller, count = 0; count < SOMAXCONN && (caller = next_caller(door)) >= 0; count++)
        vector_push(&door->callers, caller);
    size_t kept = 0;
    FOR_EACH (caller, &door->callers) {
        if (hear(door, *caller, take, context) || kept == MOST_CALLERS)
            close(*caller);
        else
            door->callers.items[kept++] = *caller;
    }
    door->callers.count = kept;
}

void door_search(pid_t pid, door_taker *take, void *context)
{
    AUTO_FREE char *path = string_format("/proc/%d/fd", pid);
    DIR *folder = opendir(path);
    if (!folder)
        return;
    const struct dirent *entry;
    for (int count = 0; count < MOST_DESCRIPTORS_SEARCHED && (entry = readdir(folder)); count++) {
        if (!leads_to_zones(dirfd(folder), entry->d_name))
            continue;
        AUTO_CLOSE int fd = openat(dirfd(folder), entry->d_name, O_PATH | O_CLOEXEC);
        if (fd >= 0 && is_zones_memory(fd))
            take(context, pid, fd);
    }
    closedir(folder);
}
