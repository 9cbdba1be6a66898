// Opening a path that came from a target or a file, and so may name anything.
#pragma once

#include <stdbool.h>

// An O_PATH descriptor, which opens nothing; otherwise as below.
int locate_in_root(int root_fd, const char *path);

// Opens it for reading, inside the root directory `root_fd` unless that is -1. A FIFO or a device,
// whose mere opening can block or act, gives EINVAL. Returns a descriptor, or -1 with errno set.
int open_regular_file(int root_fd, const char *path);

// False also for the same directory in another mount namespace, where other things lie under it.
bool is_our_root(int fd);
