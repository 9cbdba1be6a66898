// What a report adds for a recording of allocations. Each does nothing for any other.
#pragma once

#include "analyse/heap.h"
#include "analyse/tally.h"
#include "base/json.h"
#include "present/sheet.h"

// For the heading: the totals, with their errors if they are estimates.
void report_write_heap_totals(struct output *output, const struct study *study);
MUST_USE struct error *report_write_heap_sizes(struct output *output, const struct study *study);

// The columns of a table that follow the chosen metric's: its error, and the other main metrics.
struct heap_columns {
    struct heap_metrics metrics;
    enum heap_metric chosen;
    bool has_margin;
    size_t count;
    enum heap_metric items[HEAP_METRIC_COUNT];
};

struct heap_columns heap_columns_add(struct sheet *sheet, const struct study *study, bool is_brief);
void heap_columns_fill(const struct heap_columns *columns, struct sheet *sheet,
                       const struct profile *profile, const struct tally *tally, uint32_t row,
                       bool of_total);
// For estimates: an object with the error of each of the row's values.
void json_heap_errors(struct json *json, const char *key, const struct study *study,
                      const struct heap_metrics *metrics, const struct tally *tally, uint32_t row,
                      bool of_total);
