// Opening a path that came from a target or a file, and so may name anything.
#pragma once

// Opens it for reading, inside the root directory `root_fd` unless that is -1. A FIFO or a device,
// whose mere opening can block or act, gives EINVAL. Returns a descriptor, or -1 with errno set.
int open_regular_file(int root_fd, const char *path);
