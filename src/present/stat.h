// Counts as `sonde stat` prints them, in perf's three layouts.
#pragma once

#include "analyse/counts.h"
#include "base/output.h"

struct stat_style {
    const char *subject;   // what was counted, for the heading
    const char *separator; // between fields
    bool groups_digits;
    bool has_spread;    // there are several runs
    bool has_intervals; // each line starts with `time`
    uint64_t time;      // in ns since the start
};

// With intervals, call this once before the first table.
void stat_text_heading(struct output *output);

void stat_text(struct output *output, const struct counts *counts, const struct stat_style *style);
void stat_fields(struct output *output, const struct counts *counts,
                 const struct stat_style *style);
void stat_json(struct output *output, const struct counts *counts, const struct stat_style *style);

// "counted", "not supported" and so on.
const char *stat_status_name(enum count_status status);
// The share of the time for which it had a counter, or NaN if it was never opened.
double stat_running_percent(const struct count *count);
double stat_spread_percent(const struct mean *mean);
int stat_decimals(const struct count *count);
