// Reads all that `sonde top` shows: the machine, its GPUs and its processes.
#pragma once

#include "collect/processes/table.h"
#include "collect/system/gpus.h"
#include "collect/system/reader.h"

struct monitor {
    struct overview overview; // valid until the next refresh
    struct process_table table;
    struct system_reader reader;
    struct system_reading readings[2];
    struct gpu_reader *gpus;
    uint64_t refreshes;
};

// It raises the limit on open files as far as it may.
void monitor_init(struct monitor *monitor);
void monitor_deinit(struct monitor *monitor);

// The first gives no rates, and no GPUs, whose driver may take a second to load.
void monitor_refresh(struct monitor *monitor);
