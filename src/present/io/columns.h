// What the text and the JSON of `sonde io` share: iostat's columns and dates.
#pragma once

#include "present/io/io.h"

enum io_unit {
    IO_NUMBER,
    IO_SHARE,        // as a percentage
    IO_SIZE,         // in kB or MB
    IO_TOTAL,        // likewise, and whole
    IO_REQUEST_SIZE, // in kB
};

struct io_column {
    const char *title; // NULL after the last
    int width;
    enum io_unit unit;
    size_t offset;       // in struct disk_rates
    enum disk_mark mark; // that it may be the cause of
    bool adds_discards;
    bool starts_part;
};

struct io_title {
    char text[16];
};

const struct io_column *io_columns(const struct io_style *style);
struct io_title io_title(const struct io_style *style, const struct io_column *column);
// In bytes, or as a share, before the unit is applied.
double io_amount(const struct io_column *column, const struct disk_rates *rates);
double io_in_unit(const struct io_style *style, enum io_unit unit, double amount);

#define IO_CPU_COLUMNS 6
extern const char *const io_cpu_titles[IO_CPU_COLUMNS];
double io_cpu_share(const struct cpu_shares *shares, size_t column);

struct io_date {
    char text[48];
};

struct io_date io_now(bool with_time);
