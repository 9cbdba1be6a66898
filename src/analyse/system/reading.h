// The machine's figures at one moment. Times are in ns and sizes in bytes, unless a field says
// otherwise, and each uint64_t may be FIGURE_UNKNOWN. rates.h compares two readings.
//
// A zeroed reading is the machine at boot, so rates from it are the averages since then.
#pragma once

#include "analyse/system/figure.h"
#include "base/vector.h"

// In the order of /proc/stat. Time in guests is part of the first two.
enum tick_kind {
    TICKS_USER,
    TICKS_NICE,
    TICKS_SYSTEM,
    TICKS_IDLE,
    TICKS_IOWAIT,
    TICKS_IRQ,
    TICKS_SOFTIRQ,
    TICKS_STEAL,
    TICK_KINDS,
};

struct cpu_figures {
    unsigned number;
    bool is_allowed; // by the cgroup's cpuset; true unless the cgroup was read and says no
    uint64_t ticks[TICK_KINDS];
};

struct memory_figures {
    uint64_t total, free, available, buffers, cached, reclaimable, shared, dirty;
    uint64_t swap_total, swap_free;
};

// Since boot.
struct paging_figures {
    uint64_t swapped_in, swapped_out, major_faults;
};

enum pressure_kind {
    PRESSURE_CPU,
    PRESSURE_MEMORY,
    PRESSURE_IO,
    PRESSURE_KINDS
};

// For how long some tasks, and all tasks, have been stalled for want of the resource.
struct pressure_figures {
    uint64_t some, full;
    double recent_some, recent_full; // shares of the last 10 s, from 0 to 1
};

// In the order of /proc/diskstats. Sectors have 512 bytes.
enum disk_counter {
    DISK_READS,
    DISK_READS_MERGED,
    DISK_READ_SECTORS,
    DISK_READ_MS,
    DISK_WRITES,
    DISK_WRITES_MERGED,
    DISK_WRITE_SECTORS,
    DISK_WRITE_MS,
    DISK_IN_FLIGHT, // now: it is no counter
    DISK_BUSY_MS,
    DISK_QUEUE_MS,
    DISK_DISCARDS,
    DISK_DISCARDS_MERGED,
    DISK_DISCARD_SECTORS,
    DISK_DISCARD_MS,
    DISK_FLUSHES,
    DISK_FLUSH_MS,
    DISK_COUNTERS,
};

#define DEVICE_NAME_SIZE 48

struct disk_figures {
    char name[DEVICE_NAME_SIZE];
    char alias[128]; // its name in /dev/mapper, or ""
    unsigned major, minor;
    bool is_whole;   // no partition
    bool is_stacked; // it passes its requests on to other devices, which count them again
    bool is_rotating;
    uint64_t counters[DISK_COUNTERS]; // last: all before it stays the same
};

struct network_figures {
    char name[DEVICE_NAME_SIZE];
    uint64_t received, received_packets, sent, sent_packets;
};

// Each limit is the tightest among the cgroup and its visible ancestors, and the figures beside
// it are those of the cgroup that has it. With no limit, all of them are unknown.
struct cgroup_figures {
    uint64_t memory_limit;
    uint64_t memory_used; // without the file cache that is first to be dropped
    uint64_t cpu_limit;   // CPU time a second
    uint64_t cpu_used;
    uint64_t periods, throttled_periods, throttled;
};

struct system_reading {
    uint64_t uptime;
    struct cpu_figures all_cpus;
    VECTOR(struct cpu_figures) cpus; // those that are online
    uint64_t context_switches, forks;
    uint64_t runnable, waiting_for_io; // threads; the one that reads is among the first
    double load[3];                    // over 1, 5 and 15 minutes
    uint64_t threads;
    struct memory_figures memory;
    struct paging_figures paging;
    struct pressure_figures pressure[PRESSURE_KINDS];
    VECTOR(struct disk_figures) disks; // a disk comes before its partitions
    VECTOR(struct network_figures) networks;
    struct cgroup_figures cgroup;
};

void system_reading_deinit(struct system_reading *reading);

// The same CPU or device in another reading, or NULL. `position` is where to look first.
const struct cpu_figures *system_find_cpu(const struct system_reading *reading, unsigned number,
                                          size_t position);
const struct disk_figures *system_find_disk(const struct system_reading *reading, const char *name,
                                            size_t position);
const struct network_figures *system_find_network(const struct system_reading *reading,
                                                  const char *name, size_t position);

// What the machine has, or the cgroup's limit if that is less; and how much of that is in use,
// which for the machine is all but what is available, as free(1) has it.
double system_memory_size(const struct system_reading *reading);
double system_memory_used(const struct system_reading *reading);
// How many CPUs' worth of time the cpuset and the quota allow.
double system_usable_cpus(const struct system_reading *reading);
