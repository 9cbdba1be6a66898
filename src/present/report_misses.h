// What a report adds for simulated caches and branches. Each does nothing for any other profile.
#pragma once

#include "analyse/misses.h"
#include "base/json.h"
#include "present/sheet.h"

// For the heading: the caches, and the misses of each.
void report_write_miss_totals(struct output *output, const struct study *study);
// The same, as the member `caches`.
void json_miss_totals(struct json *json, const struct study *study);

// As many as the output has room for.
struct miss_columns {
    struct miss_metrics metrics;
    bool with_counts;
    size_t count;
    enum miss_metric items[MISS_METRIC_COUNT];
};

struct miss_columns miss_columns_choose(const struct study *study, const struct output *output);
const char *miss_column_title(const struct miss_columns *columns, size_t column);
void miss_column_add_cell(struct buffer *into, const struct miss_columns *columns, size_t column,
                          const struct miss_counts *counts);

// The object `miss_rates`, and before it `counts` if they are wanted.
void json_misses(struct json *json, const struct profile *profile,
                 const struct miss_metrics *metrics, const struct miss_counts *counts,
                 bool with_counts);
