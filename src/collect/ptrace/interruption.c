#include "collect/ptrace/interruption.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/major.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

#include "base/file.h"

// The kernel's own result for a system call that it restarts, unless a handler runs first.
#define ERESTARTNOHAND 514
// No read or write moves more.
#define LARGEST_TRANSFER 0x7ffff000

int64_t interruption_count_reads(pid_t tid)
{
    AUTO_FREE char *counts = file_read_text("/proc/%d/task/%d/io", tid, tid);
    const char *line = counts ? strstr(counts, "syscr:") : NULL;
    return line ? strtoll(line + strlen("syscr:"), NULL, 10) : -1;
}

static struct stat status_of(pid_t tid, int fd)
{
    AUTO_FREE char *path = string_format("/proc/%d/fd/%d", tid, fd);
    struct stat status;
    return stat(path, &status) == 0 ? status : (struct stat){0};
}

// /dev/zero, /dev/full, /dev/random and /dev/urandom: reading them again loses nothing.
static bool is_endless(struct stat file)
{
    unsigned number = minor(file.st_rdev);
    return S_ISCHR(file.st_mode) && major(file.st_rdev) == MEM_MAJOR &&
           (number == 5 || (number >= 7 && number <= 9));
}

static bool waits_for_room(pid_t tid, int fd)
{
    AUTO_FREE char *details = file_read_text("/proc/%d/fdinfo/%d", tid, fd);
    const char *line = details ? strstr(details, "flags:") : NULL;
    return line && !(strtol(line + strlen("flags:"), NULL, 8) & O_NONBLOCK) &&
           !S_ISREG(status_of(tid, fd).st_mode);
}

static void restart(pid_t tid, struct user_regs_struct *user)
{
    user->rax = -ERESTARTNOHAND;
    ptrace(PTRACE_POKEUSER, tid, offsetof(struct user_regs_struct, rax), user->rax);
}

enum interruption interruption_undo(pid_t tid, struct user_regs_struct *user)
{
    long call = (long)user->orig_rax, result = (long)user->rax;
    int fd = (int)user->rdi;
    // Most calls restart by themselves, but epoll_wait() and a few others would fail.
    if (result == -EINTR && call != SYS_close)
        restart(tid, user);
    if (result <= 0 || user->rax >= MIN(user->rdx, LARGEST_TRANSFER))
        return INTERRUPTION_NONE;
    if (call == SYS_read && is_endless(status_of(tid, fd)) && interruption_count_reads(tid) >= 0) {
        restart(tid, user);
        return INTERRUPTION_READ_AGAIN;
    }
    bool is_write = call == SYS_write || (call == SYS_sendto && !(user->r10 & MSG_DONTWAIT));
    return is_write && waits_for_room(tid, fd) ? INTERRUPTION_SHORT_WRITE : INTERRUPTION_NONE;
}
