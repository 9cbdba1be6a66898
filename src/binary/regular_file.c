#include "binary/regular_file.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>

#include "base/cleanup.h"
#include "base/compiler.h"

int locate_in_root(int root_fd, const char *path)
{
    int flags = O_PATH | O_CLOEXEC;
    if (root_fd < 0)
        return open(path, flags);
    struct open_how how = {.flags = flags, .resolve = RESOLVE_IN_ROOT};
    int fd = (int)syscall(SYS_openat2, root_fd, path, &how, sizeof how);
    // Before Linux 5.6, absolute links lead out of the root.
    if (fd < 0 && (errno == ENOSYS || errno == EPERM))
        fd = openat(root_fd, path + strspn(path, "/"), flags);
    return fd;
}

// Files such as /proc/kcore look regular, and are devices in all but name.
static bool is_stored(int fd)
{
    struct statfs system;
    return fstatfs(fd, &system) != 0 ||
           (system.f_type != PROC_SUPER_MAGIC && system.f_type != SYSFS_MAGIC);
}

int open_regular_file(int root_fd, const char *path)
{
    AUTO_CLOSE int place = locate_in_root(root_fd, path);
    struct stat status;
    if (place < 0 || fstat(place, &status) != 0)
        return -1;
    if (!S_ISREG(status.st_mode) || !is_stored(place)) {
        errno = EINVAL;
        return -1;
    }
    char same_file[32];
    snprintf(same_file, sizeof same_file, "/proc/self/fd/%d", place);
    return open(same_file, O_RDONLY | O_CLOEXEC);
}

bool is_our_root(int fd)
{
    struct statx theirs, ours;
    unsigned wanted = STATX_INO | STATX_MNT_ID;
    return statx(fd, "", AT_EMPTY_PATH, wanted, &theirs) == 0 &&
           statx(AT_FDCWD, "/", 0, wanted, &ours) == 0 && (ours.stx_mask & wanted) == wanted &&
           theirs.stx_mnt_id == ours.stx_mnt_id && theirs.stx_ino == ours.stx_ino;
}
