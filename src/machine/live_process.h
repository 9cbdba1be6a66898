// Reaching into a running process, as far as the kernel lets this user.
#pragma once

#include <limits.h>
#include <sys/types.h>

#include "base/compiler.h"

// Reads its memory, up to the first page that cannot be read. Returns the size.
size_t process_memory_read(pid_t tid, uint64_t address, void *into, size_t size);

// A descriptor of its root directory; -1 if that is sonde's own, or out of reach.
int process_open_root(pid_t pid);

// The file that it executes, and where in the process that file's entry point lies.
bool process_find_program(pid_t pid, char path[static PATH_MAX], uint64_t *inode, uint64_t *entry);
