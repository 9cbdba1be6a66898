#include "machine/live_process.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include "base/memory.h"
#include "binary/regular_file.h"

#define MAX_AUXILIARY_VALUES 64

size_t process_memory_read(pid_t tid, uint64_t address, void *into, size_t size)
{
    struct iovec local = {into, size}, remote = {(void *)address, size};
    ssize_t done = process_vm_readv(tid, &local, 1, &remote, 1, 0);
    return MAX(done, 0);
}

int process_open_root(pid_t pid)
{
    AUTO_FREE char *root = string_format("/proc/%d/root", pid);
    AUTO_CLOSE int fd = open(root, O_PATH | O_DIRECTORY | O_CLOEXEC);
    return fd < 0 || is_our_root(fd) ? -1 : take_fd(&fd);
}

bool process_find_program(pid_t pid, char path[static PATH_MAX], uint64_t *inode, uint64_t *entry)
{
    AUTO_FREE char *link = string_format("/proc/%d/exe", pid);
    AUTO_FREE char *vector_path = string_format("/proc/%d/auxv", pid);
    ssize_t length = readlink(link, path, PATH_MAX - 1);
    struct stat status;
    if (length < 0 || stat(link, &status) != 0)
        return false;
    path[length] = '\0';
    *inode = status.st_ino;
    AUTO_CLOSE int fd = open(vector_path, O_RDONLY | O_CLOEXEC);
    Elf64_auxv_t vector[MAX_AUXILIARY_VALUES];
    ssize_t size = fd < 0 ? 0 : read(fd, vector, sizeof vector);
    for (ssize_t i = 0; i < size / (ssize_t)sizeof *vector; i++) {
        *entry = vector[i].a_un.a_val;
        if (vector[i].a_type == AT_ENTRY)
            return true;
    }
    return false;
}
