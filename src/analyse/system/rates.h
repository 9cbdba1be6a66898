// What happened between two readings. NaN is unknown.
#pragma once

#include "analyse/system/reading.h"

static inline double system_seconds(const struct system_reading *before,
                                    const struct system_reading *after)
{
    return figure_rise(before->uptime, after->uptime) / SECOND;
}

// They add up to 1. All are unknown if no tick has passed.
struct cpu_shares {
    double of[TICK_KINDS];
    double busy; // all but idle and iowait
};

// `before` may be NULL, for a CPU that has just come online.
struct cpu_shares cpu_shares(const struct cpu_figures *before, const struct cpu_figures *after);

enum request_kind {
    REQUEST_READ,
    REQUEST_WRITE,
    REQUEST_DISCARD,
    REQUEST_FLUSH,
    REQUEST_KINDS
};

// As in iostat, an average over no requests is 0.
struct request_rates {
    double requests, merges, bytes; // a second
    double merged_share;
    double wait; // ms from entering the queue to completion, on average
    double size; // bytes, on average
    double total_bytes;
};

struct disk_rates {
    struct request_rates of[REQUEST_KINDS];
    struct request_rates all; // but flushes, which also count as writes
    double queue;             // requests in flight, on average
    double busy_share;        // of the time, with any in flight; at most 1
};

// `before` may be NULL. A disk that is new, or was made again, counts from zero.
struct disk_rates disk_rates(const struct disk_figures *before, const struct disk_figures *after,
                             double seconds);
// Of one of the disks of `after`. All are unknown if the earlier reading of the disks failed.
struct disk_rates system_disk_rates(const struct system_reading *before,
                                    const struct system_reading *after,
                                    const struct disk_figures *disk);
// Whether it has completed a request since `before`, which may be NULL.
bool disk_was_used(const struct disk_figures *before, const struct disk_figures *after);

#define DISK_SLOW_WAIT 10.0 // ms
#define DISK_LONG_QUEUE_ROTATING 2.0
#define DISK_LONG_QUEUE 32.0
#define DISK_SATURATED_SHARE 0.9

enum disk_mark {
    DISK_MARK_SLOW = 1,
    DISK_MARK_QUEUED = 2,
    DISK_MARK_SATURATED = 4, // only a rotating disk: the others serve many requests at once
};

unsigned disk_marks(const struct disk_figures *disk, const struct disk_rates *rates);

// Bytes a second.
struct traffic {
    double in, out;
};

// Read and written, over the disks that hold the data, so that no request counts twice.
struct traffic system_disk_traffic(const struct system_reading *before,
                                   const struct system_reading *after);
// Received and sent, over all interfaces but the loopback.
struct traffic system_network_traffic(const struct system_reading *before,
                                      const struct system_reading *after);
struct traffic system_swap_traffic(const struct system_reading *before,
                                   const struct system_reading *after);

// The share of the quota's periods in which the cgroup ran out of it.
double cgroup_throttled_share(const struct cgroup_figures *before,
                              const struct cgroup_figures *after);
