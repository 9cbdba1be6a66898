// The cgroup's part of reader.h. Version 1, version 2 and a mixture of them all work.
#pragma once

#include "analyse/system/reading.h"
#include "collect/procfs.h"
#include "collect/system/kernel_file.h"

enum cgroup_controller {
    CONTROLLER_MEMORY,
    CONTROLLER_CPU,
    CONTROLLER_CPUACCT,
    CONTROLLER_CPUSET,
    CONTROLLERS,
};

// A cgroup and then its ancestors, as far as they are visible.
struct cgroup_chain {
    VECTOR_FIELDS(struct cgroup_level);
    bool is_v1;
};

struct cgroup_reader {
    int pid; // 0 for sonde itself
    bool is_located;
    struct cgroup_chain chains[CONTROLLERS];
    struct numbers cpus;
};

void cgroup_reader_deinit(struct cgroup_reader *reader);
// Fills in `cgroup`, and which of the reading's CPUs are allowed.
void cgroup_read(struct kernel_files *files, struct cgroup_reader *reader,
                 struct system_reading *reading);
