// The series that a recording holds of its target and its machine, as FACT_COUNTER facts.
//
// A value stands from its time until the next of its series, or the end of the recording, and is
// stored only when it changes. A rate has the time at which its interval began. A series is absent
// if it could not be read, or was never above zero, but for SERIES_GPU_BUSY. Weigh by time to
// average one.
#pragma once

#include "profile/profile.h"

enum series {
    // On track 0, summed over the target's processes; absent when whole CPUs are recorded.
    SERIES_TARGET_MEMORY,       // bytes resident; pages that they share count for each
    SERIES_TARGET_READS,        // bytes a second from storage
    SERIES_TARGET_WRITES,       // bytes a second that are bound for storage
    SERIES_TARGET_MAJOR_FAULTS, // a second
    SERIES_TARGET_RUN_QUEUE,    // threads that wait for a CPU, on average
    SERIES_TARGET_HEAP,         // the most bytes allocated at once; only from `sonde heap`

    // On track 0. The first five are percentages of the time of all CPUs.
    SERIES_MACHINE_USER,
    SERIES_MACHINE_SYSTEM,
    SERIES_MACHINE_IRQ, // hard and soft
    SERIES_MACHINE_STEAL,
    SERIES_MACHINE_IOWAIT,
    SERIES_MACHINE_RUNNABLE,  // threads that run or wait for a CPU, at that moment
    SERIES_MACHINE_MEMORY,    // percentage in use, of the target's cgroup's limit if it has one
    SERIES_MACHINE_SWAP_IN,   // bytes a second
    SERIES_MACHINE_SWAP_OUT,  // bytes a second
    SERIES_CGROUP_THROTTLING, // percentage of the periods in which the CPU quota ran out

    // On a TRACK_DEVICE named after each whole disk, such as "nvme0n1".
    SERIES_DISK_READS,    // bytes a second
    SERIES_DISK_WRITES,   // bytes a second
    SERIES_DISK_REQUESTS, // a second
    SERIES_DISK_WAIT,     // ns for a request, on average; weigh it by the requests too
    SERIES_DISK_QUEUE,    // requests in flight, on average
    SERIES_DISK_BUSY,     // percentage of the time

    // On a TRACK_DEVICE named like "GPU 0 NVIDIA H100", with the index as its number. They begin
    // once the target has loaded one of NVIDIA's libraries, or when whole CPUs are recorded.
    SERIES_GPU_BUSY,          // percentage of the time with any kernel running
    SERIES_GPU_MEMORY,        // percentage in use
    SERIES_GPU_TEMPERATURE,   // °C
    SERIES_GPU_POWER,         // W
    SERIES_GPU_THROTTLING,    // 100 % while heat or power holds its clocks down, else 0
    SERIES_TARGET_GPU_MEMORY, // bytes; absent where the driver numbers processes differently

    SERIES_COUNT,
};

// Of its metric, such as "disk-wait".
const char *series_name(enum series series);
// A stored value is the real one times this.
double series_scale(enum series series);
// Defines the metric if the profile lacks it.
metric_id series_metric(struct profile *profile, enum series series);
// SERIES_COUNT if the metric is none of these.
enum series series_of_metric(const struct profile *profile, metric_id metric);

static inline bool is_series(const struct profile *profile, metric_id metric)
{
    return series_of_metric(profile, metric) != SERIES_COUNT;
}
