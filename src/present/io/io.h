// The reports of `sonde io`, in iostat's layouts.
#pragma once

#include "analyse/overview.h"
#include "analyse/system/rates.h"
#include "base/json.h"

struct io_style {
    bool shows_cpu, shows_disks, shows_time;
    bool is_extended, is_short, in_megabytes;
    bool is_human;  // sizes with their units
    bool is_pretty; // names last, and the extended table in parts unless it is compact
    bool is_compact;
    bool is_plain; // only what iostat has
    int decimals;
};

struct io_row {
    const struct disk_figures *disk;
    const char *name;
    struct disk_rates rates;
};

struct io_report {
    const struct io_style *style;
    struct cpu_shares cpu;
    VECTOR(struct io_row) rows;
    // None of this is known of the time since boot.
    bool has_processes;
    struct tasks processes;   // those that read or wrote, the busiest first
    size_t unknown_processes; // whose figures are not permitted
};

void io_write_banner(struct output *output, size_t cpus);
void io_write_text(struct output *output, const struct io_report *report);

// These two go around the reports for the document of `iostat -o JSON`.
void io_begin_json(struct json *json, size_t cpus);
void io_end_json(struct json *json);
void io_write_json(struct json *json, const struct io_report *report);
