// The disks' part of reader.h.
#pragma once

#include "analyse/system/reading.h"
#include "collect/system/kernel_file.h"

struct disk_reader {
    struct kernel_file diskstats;
    struct system_reading known; // the last disks, so that /sys is asked only about new ones
};

void disk_reader_deinit(struct disk_reader *reader);
void disks_read(struct kernel_files *files, struct disk_reader *reader,
                struct system_reading *reading);
