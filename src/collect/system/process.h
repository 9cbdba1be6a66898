// Reads the figures of one process or thread.
#pragma once

#include "analyse/system/process_figures.h"
#include "collect/system/kernel_file.h"

enum process_part {
    PROCESS_STAT = 1, // all but the two below
    PROCESS_IO = 2,   // unknown for other users' processes
    PROCESS_SCHEDULE = 4,
};

// Set `pid`, and `tid` for one of its threads; leave the rest zero. A file that is open stays with
// its process even if the PID is used again, but with few descriptors left none is kept open, so
// compare `start` as well.
struct process_reader {
    int pid, tid;
    struct kernel_file stat, io, schedstat;
};

void process_reader_deinit(struct process_reader *reader);

// Replaces those parts of the figures. False if PROCESS_STAT is among them and the process is gone.
bool process_read(struct kernel_files *files, struct process_reader *reader, unsigned parts,
                  struct process_figures *figures);
