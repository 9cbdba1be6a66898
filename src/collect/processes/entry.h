// One task of the process table: how it is read, and how its rates are worked out.
#pragma once

#include "analyse/overview.h"
#include "base/id_map.h"
#include "collect/system/process.h"

// What the entries of a table share.
struct entry_source {
    struct kernel_files files;
    bool has_own_pids; // false if /proc is that of another PID namespace
    struct id_map user_names;
};

struct resident_at {
    uint64_t time, bytes;
};

struct disk_bytes {
    uint64_t read, written;
};

// The counters behind a task's rates.
struct counters {
    uint64_t time, cpu_time;
    struct disk_bytes disk;
    uint64_t children_faults; // it moves when a child has been waited for
};

struct entry {
    struct task task;
    bool has_run, is_gone; // in this refresh
    uint32_t rough_pages;  // resident, as `stat` has them
    struct counters now, last;
    struct resident_at older, newer;
    struct disk_bytes bequeathed; // by children that have ended: see entry_bequeath()
    struct entry_files *files;    // NULL while it rests
};

void entry_source_init(struct entry_source *source);
void entry_source_deinit(struct entry_source *source);

// NULL if there is no such task. `tid` is 0 for a whole process.
struct entry *entry_create(struct entry_source *source, int pid, int tid);
void entry_destroy(struct entry *entry);

// The CPU time of a process, or FIGURE_UNKNOWN if there is none of that number.
uint64_t process_cpu_time(int pid);

// Learns whether the task has run since the last probe, at a tenth of the cost of reading it.
void entry_probe(struct entry_source *source, struct entry *entry);
// Reads what may have changed, given `has_run`. Sets `is_gone` if the task has ended.
void entry_read(struct entry_source *source, struct entry *entry);
// Closes its files. They stay open only while it keeps running, as each holds kernel memory.
void entry_rest(struct entry *entry);

// The rest is in rates.c.

// For a task that began after that time: all that it has done counts for its first rates.
void entry_count_from_birth(struct entry *entry, uint64_t time);
// The kernel adds a child's I/O to its parent's. What was seen already must not count again.
void entry_bequeath(const struct entry *child, struct entry *parent);
void entry_update_rates(struct entry *entry);
