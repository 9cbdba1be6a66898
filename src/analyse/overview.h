// The machine and its processes at one refresh of `sonde top`. Times are in ns and sizes in bytes;
// FIGURE_UNKNOWN and NaN are unknown.
#pragma once

#include "analyse/system/gpu_figures.h"
#include "analyse/system/reading.h"

// Tells a task from any other that has had its number, or will have.
struct task_identity {
    int pid;
    int tid; // 0 for a whole process
    uint64_t start;
};

// What a view notes on a task. It ends with the task, so it never passes to a reused PID.
struct task_marks {
    bool is_on_screen; // it is then read in full at the next refresh
    bool is_tagged, is_collapsed;
    uint32_t place; // in the last order, from 1
};

// A process or one of its threads. Rates are for a second.
struct task {
    struct task_identity identity;
    struct task_marks marks;
    const char *user;
    char *name;
    char *command; // its arguments with spaces between them, or NULL if it has none
    uint64_t cpu_time, virtual_size, resident, shared, gpu_memory;
    float cpu; // 1 is one whole CPU
    float growth, read_rate, write_rate;
    int parent, threads;
    int16_t priority, nice;
    char state;
    bool is_kernel_thread, has_unknown_io;
};

struct tasks {
    VECTOR_FIELDS(struct task *);
};

struct overview {
    const struct system_reading *before, *now; // at the first refresh, `before` is NULL
    const struct gpu_reading *gpus;            // NULL without a driver
    const struct tasks *tasks;
};

static inline int task_number(struct task_identity identity)
{
    return identity.tid ? identity.tid : identity.pid;
}

static inline bool task_is_same(struct task_identity a, struct task_identity b)
{
    return a.pid == b.pid && a.tid == b.tid && a.start == b.start;
}

static inline const char *task_command(const struct task *task)
{
    return task->command ? task->command : task->name;
}
