// The one reader of the machine's figures. Its files stay open, and it allocates only while a
// reading grows, so keep two readings and fill them in turn. See also process.h and gpus.h.
#pragma once

#include "analyse/system/reading.h"
#include "collect/system/cgroup.h"
#include "collect/system/disks.h"

enum system_part {
    SYSTEM_CPUS = 1, // with switches, forks, and threads that are runnable or wait for I/O
    SYSTEM_LOAD = 2, // with the number of threads
    SYSTEM_MEMORY = 4,
    SYSTEM_PAGING = 8,
    SYSTEM_PRESSURE = 16,
    SYSTEM_DISKS = 32,
    SYSTEM_NETWORKS = 64,
    SYSTEM_CGROUP = 128,
    SYSTEM_ALL = 255,
};

struct system_reader {
    struct kernel_files files; // process_read() may share them
    struct kernel_file uptime, stat, loadavg, meminfo, vmstat, networks, pressure[PRESSURE_KINDS];
    struct disk_reader disks;
    struct cgroup_reader cgroup;
};

// `root` holds `proc` and `sys`; NULL is this machine. The cgroup is that of the process, or with
// 0, sonde's own. Nothing is opened yet.
void system_reader_init(struct system_reader *reader, const char *root, int cgroup_pid);
void system_reader_deinit(struct system_reader *reader);

// Replaces the uptime and those parts of the reading, and leaves the others as they are.
void system_read(struct system_reader *reader, unsigned parts, struct system_reading *reading);
