// Finds the very file that a process has mapped, wherever its path now leads.
#pragma once

#include "binary/image.h"
#include "machine/live_process.h"

// Executable memory, as the kernel reports it.
struct mapped_file {
    pid_t pid;
    uint64_t start, size, offset;
    const char *path;
    // One of these two tells the file from another of the same path.
    char build_id[BUILD_ID_TEXT_SIZE];
    uint64_t inode;
    uint64_t time; // when it was mapped, on clock_now(); 0 if that is not known
};

// False for anonymous memory in its various spellings.
bool mapped_file_has_path(const struct mapped_file *file);

// NULL if it is gone, has changed or is no ELF file. `relative` is a process that probably has
// the same root directory, for when the one that mapped it has ended; 0 if there is none.
struct image *mapped_file_open(const struct mapped_file *file, pid_t relative);

// What the path now leads to, condensed; for files with no build ID, which may be rewritten.
uint64_t mapped_file_version(const struct mapped_file *file);

// Calls back for each executable mapping in the text of /proc/PID/maps, which it cuts up.
void mapped_files_parse(pid_t pid, char *maps,
                        void (*take)(void *context, const struct mapped_file *file), void *context);

// `time` is on clock_now().
bool is_written_since(const struct stat *status, uint64_t time);
