// Which devices `sonde io` shows, by iostat's rules.
#pragma once

#include "present/io/io.h"

struct io_devices {
    VECTOR(char *) names; // with none, those that have ever been used
    bool is_all, with_partitions, omits_idle, uses_aliases;
};

void io_devices_deinit(struct io_devices *devices);
// An operand: ALL, or names and paths with commas between them.
void io_devices_add(struct io_devices *devices, const char *operand);
// An error for a name that the reading lacks.
MUST_USE struct error *io_devices_check(const struct io_devices *devices,
                                        const struct system_reading *reading);
// Adds the report's rows.
void io_devices_choose(const struct io_devices *devices, const struct system_reading *before,
                       const struct system_reading *after, struct io_report *report);
