#include "zones/process.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "system_call.h"

static struct {
    int fd;
    ino_t inode;
    uint32_t most_rings;
    atomic_flag is_adding_ring;
    struct zone_ring *rings[ZONES_MAX_RINGS];
} process;

static __attribute__((constructor(101))) void on_load(void)
{
    sonde_zones_start_();
}

// The program may have closed it, and opened something else under its number.
static bool has_descriptor(void)
{
    struct stat status = {0};
    return process.inode && system_call(SYS_fstat, process.fd, &status) == 0 &&
           status.st_ino == process.inode;
}

// A file that outgrows the limit raises SIGXFSZ.
static bool set_size(int fd)
{
    struct rlimit limit = {0};
    system_call(SYS_getrlimit, RLIMIT_FSIZE, &limit);
    if (limit.rlim_cur < ZONES_PAGE_SIZE)
        return false;
    process.most_rings =
        MIN((limit.rlim_cur - ZONES_PAGE_SIZE) / sizeof(struct zone_ring), ZONES_MAX_RINGS);
    return system_call(SYS_ftruncate, fd, zones_ring_offset(process.most_rings)) == 0 &&
           system_call(SYS_fcntl, fd, F_ADD_SEALS, F_SEAL_SHRINK) == 0;
}

static bool map_page(int flags, int fd)
{
    return system_call(SYS_mmap, zones_page(), ZONES_PAGE_SIZE, PROT_READ | PROT_WRITE,
                       MAP_FIXED | flags, fd, 0) >= 0;
}

// The page takes the place of a variable, so that a zone needs one load to find it switched off.
static bool share_page(void)
{
    int created = (int)system_call(SYS_memfd_create, ZONES_MEMFD, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    // A standard stream that is closed must stay so.
    process.fd = (int)system_call(SYS_fcntl, created, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    system_call(SYS_close, created);
    struct flock lock = zones_lock(ZONES_LOCK_PROGRAM);
    struct stat status = {0};
    if (system_call(SYS_fstat, process.fd, &status) == 0 && set_size(process.fd) &&
        system_call(SYS_fcntl, process.fd, F_OFD_SETLK, &lock) == 0 &&
        map_page(MAP_SHARED, process.fd)) {
        process.inode = status.st_ino;
        return true;
    }
    system_call(SYS_close, process.fd);
    process.fd = -1;
    map_page(MAP_PRIVATE | MAP_ANONYMOUS, -1);
    return false;
}

// Once a recorder has ended, anyone may take its socket's name.
static bool reaches_own_recorder(long channel, const char *name)
{
    struct sockaddr_un address = {AF_UNIX};
    size_t length = strnlen(name, sizeof zones_page()->invitation.socket);
    memcpy(address.sun_path + 1, name, length);
    struct ucred peer = {0};
    socklen_t size = sizeof peer;
    return system_call(SYS_connect, channel, &address,
                       offsetof(struct sockaddr_un, sun_path) + 1 + length) == 0 &&
           system_call(SYS_getsockopt, channel, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
           (!peer.uid || peer.uid == system_call(SYS_geteuid));
}

// The descriptor in flight keeps the memory, however soon the process ends.
static bool send_descriptor(long channel, uint64_t secret)
{
    union {
        struct cmsghdr header;
        char room[CMSG_SPACE(sizeof(int))];
    } control = {{CMSG_LEN(sizeof(int)), SOL_SOCKET, SCM_RIGHTS}};
    memcpy(CMSG_DATA(&control.header), &process.fd, sizeof(int));
    struct msghdr message = {.msg_iov = &(struct iovec){&secret, sizeof secret},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    return system_call(SYS_sendmsg, channel, &message, MSG_NOSIGNAL) >= 0;
}

// Recording begins at once, and the rings hold the events until the recorder looks.
static void accept_invitation(const struct zones_invitation *invitation, bool is_paused)
{
    struct zones_page *page = zones_page();
    long channel = system_call(SYS_socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (reaches_own_recorder(channel, invitation->socket)) {
        page->invitation = *invitation;
        page->is_recording = !is_paused;
        if (!send_descriptor(channel, invitation->secret))
            zones_end_session(page);
    }
    system_call(SYS_close, channel);
}

static void begin(const struct zones_invitation *invitation, bool is_paused, uint32_t session)
{
    if (!share_page())
        return;
    struct zones_page *page = zones_page();
    page->session = session;
    page->pid = (int32_t)system_call(SYS_getpid);
    page->magic = ZONES_MAGIC;
    if (invitation->socket[0])
        accept_invitation(invitation, is_paused);
}

static uint64_t next_field(char **text)
{
    return **text == ':' ? strtoull(*text + 1, text, 10) : 0;
}

void sonde_process_start(void)
{
    struct zones_invitation invitation = {0};
    char *text = secure_getenv(ZONES_VARIABLE) ?: "";
    size_t length = strcspn(text, ":");
    memcpy(invitation.socket, text, MIN(length, sizeof invitation.socket - 1));
    text += length;
    invitation.secret = next_field(&text);
    invitation.uses_tsc = next_field(&text);
    begin(&invitation, next_field(&text), 1);
}

static __attribute__((destructor(101))) void close_descriptor(void)
{
    if (has_descriptor())
        system_call(SYS_close, process.fd);
    process.fd = -1;
}

void sonde_process_restart(void)
{
    const struct zones_page *parent = zones_page();
    struct zones_invitation invitation = parent->invitation;
    close_descriptor();
    for (size_t i = 0; i < ZONES_MAX_RINGS && process.rings[i]; i++) {
        system_call(SYS_munmap, process.rings[i], sizeof(struct zone_ring));
        process.rings[i] = NULL;
    }
    atomic_flag_clear(&process.is_adding_ring);
    begin(&invitation, !parent->is_recording, parent->session + 1);
}

// With an old size of 0, mremap() maps the same file again from that page on, and so needs no
// descriptor. Daemons close theirs.
static struct zone_ring *map_ring(uint32_t index)
{
    const char *page_before =
        index ? (char *)(process.rings[index - 1] + 1) - ZONES_PAGE_SIZE : (char *)zones_page();
    long start = system_call(SYS_mremap, page_before, 0, ZONES_PAGE_SIZE + sizeof(struct zone_ring),
                             MREMAP_MAYMOVE);
    if (start < 0)
        return NULL;
    system_call(SYS_munmap, start, ZONES_PAGE_SIZE);
    struct zone_ring *ring = (struct zone_ring *)(start + ZONES_PAGE_SIZE);
    system_call(SYS_madvise, ring, sizeof *ring, MADV_DONTDUMP);
    return ring;
}

static struct zone_ring *add_ring(void)
{
    // Sleeping lets the holder run, whatever the priorities.
    while (atomic_flag_test_and_set(&process.is_adding_ring))
        system_call(SYS_nanosleep, &(struct timespec){.tv_nsec = MICROSECOND});
    uint32_t count = zones_page()->ring_count;
    struct zone_ring *ring = count < process.most_rings ? map_ring(count) : NULL;
    if (ring) {
        ring->is_taken = true;
        process.rings[count] = ring;
        zones_page()->ring_count = count + 1;
    }
    atomic_flag_clear(&process.is_adding_ring);
    return ring;
}

struct zone_ring *sonde_process_take_ring(void)
{
    for (uint32_t i = 0; i < zones_page()->ring_count; i++)
        if (!process.rings[i]->is_taken && !atomic_exchange(&process.rings[i]->is_taken, true))
            return process.rings[i];
    return add_ring();
}

void sonde_process_forget_sites(void)
{
    for (uint32_t i = 0; i < zones_page()->ring_count; i++)
        for (size_t slot = 0; slot < RING_SITE_SLOTS; slot++)
            atomic_store_explicit(&process.rings[i]->sites[slot], NULL, memory_order_relaxed);
}

void sonde_process_check_recorder(void)
{
    struct zones_page *page = zones_page();
    struct flock lock = zones_lock(ZONES_LOCK_RECORDER);
    if (page->is_adopted && has_descriptor() &&
        system_call(SYS_fcntl, process.fd, F_OFD_GETLK, &lock) == 0 && lock.l_type == F_UNLCK)
        zones_end_session(page);
}
