// Every process of the machine, kept up to date at a small part of the cost of reading them all.
//
// Most processes sleep, and one that has not run cannot have changed itself. So a refresh asks for
// each one's CPU clock, and reads only those whose clock has moved. What others can do to a sleeper
// is caught apart:
//
//     a new nice value     it is asked for too
//     a new parent         the children of a process that has ended are read
//     reclaimed memory     all are read when the kernel has reclaimed any
//     anything else        large processes and those on screen are always read; the rest take turns
#pragma once

#include "collect/processes/newcomers.h"

struct process_table {
    struct tasks tasks;
    struct numbers only; // the processes to list; empty for all
    bool has_threads;    // also list the threads of those that have several

    struct entry_source source;
    struct newcomers newcomers;
    struct id_map entries;
    struct kernel_file vmstat;
    uint64_t refreshes, reclaimed;
    uint64_t refreshed_at, uptime; // of the last refresh
    bool had_threads, sleeper_has_shrunk;
};

void process_table_init(struct process_table *table);
void process_table_deinit(struct process_table *table);

// `machine` is a reading just taken, with its CPUs and memory. Tasks that have ended are freed.
void process_table_refresh(struct process_table *table, const struct system_reading *machine);
// NULL if it is not listed.
struct task *process_table_find(const struct process_table *table, int pid);
