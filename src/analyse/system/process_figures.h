// The figures of one process or thread at one moment. Times are in ns and sizes in bytes, and each
// uint64_t may be FIGURE_UNKNOWN. Use figure_rate() between two of the same `start`.
#pragma once

#include "analyse/system/figure.h"

// A process's figures include those of the children that it has waited for.
struct io_figures {
    uint64_t read, written;           // through system calls: pipes, sockets and the cache too
    uint64_t disk_read, disk_written; // fetched from storage; made dirty, to be sent there
    uint64_t cancelled;               // of the latter, what was deleted before it was sent
};

// The kernel keeps these for each thread, so a process shows those of its first thread.
struct schedule_figures {
    uint64_t running, waiting; // on a CPU; in a run queue
    uint64_t turns;
};

struct process_figures {
    char name[64]; // any bytes but NUL: escape it
    char state;
    bool is_kernel_thread;
    int parent, priority, nice;
    int last_cpu;
    uint64_t start; // since boot; with the PID, it identifies a process
    uint64_t threads;
    uint64_t user_time, system_time;
    uint64_t minor_faults, major_faults;
    uint64_t children_time, children_minor_faults, children_major_faults; // of those waited for
    uint64_t virtual_size, resident;
    struct io_figures io;
    struct schedule_figures schedule;
};
