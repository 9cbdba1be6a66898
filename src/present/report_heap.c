#include "present/report_heap.h"

#include <math.h>

#include "analyse/names.h"
#include "present/units.h"

#define SIZE_CLASSES 65

static int64_t row_value(const struct tally *tally, metric_id metric, uint32_t row, bool of_total)
{
    struct cost cost = tally_cost(tally, metric, row);
    return of_total ? cost.total : cost.self;
}

static double row_margin(const struct heap_metrics *metrics, metric_id metric,
                         const struct tally *tally, uint32_t row, bool of_total)
{
    int64_t values[HEAP_METRIC_COUNT];
    for (size_t i = 0; i < HEAP_METRIC_COUNT; i++)
        values[i] = row_value(tally, metrics->ids[i], row, of_total);
    return heap_margin(metrics, heap_metric_of(metrics, metric), values);
}

void json_heap_errors(struct json *json, const char *key, const struct study *study,
                      const struct heap_metrics *metrics, const struct tally *tally, uint32_t row,
                      bool of_total)
{
    if (!metrics->sample_interval)
        return;
    json_begin_object(json, key);
    FOR_EACH (metric, &study->metrics)
        if (heap_metric_of(metrics, *metric) < HEAP_SAMPLES)
            json_real(json, metric_name(study->profile, *metric),
                      round(row_margin(metrics, *metric, tally, row, of_total)));
    json_end_object(json);
}

static void add_margin(struct buffer *text, double margin, int64_t value)
{
    buffer_format(text, "±%.*f%%", margin < 0.1 * fabs((double)value),
                  100 * margin / fabs((double)value));
}

static void add_total(struct buffer *line, const struct study *study,
                      const struct heap_metrics *metrics, enum heap_metric which, const char *after)
{
    metric_id metric = metrics->ids[which];
    int64_t total = study_total(study, metric);
    units_value(line, study->profile, metric, total);
    if (metrics->sample_interval && total) {
        buffer_add_byte(line, ' ');
        add_margin(line, heap_total_margin(metrics, metric, study), total);
    }
    buffer_add_string(line, after);
}

static size_t count_processes(const struct study *study, metric_id metric)
{
    AUTO_TABLE(track_id) processes = {0};
    for (size_t row = 0; row < study->weights.rows.count; row++) {
        track_id thread = study->weights.rows.items[row].track;
        if (weights_get(&study->weights, metric, row))
            table_intern(&processes, study->profile->tracks.items[thread].parent);
    }
    return processes.count;
}

void report_write_heap_totals(struct output *output, const struct study *study)
{
    struct heap_metrics metrics = heap_metrics_find(study->profile);
    if (!heap_is_recorded(&metrics) || !study->weights.rows.count)
        return;
    CLEANUP(buffer_deinit) struct buffer line = {0};
    add_total(&line, study, &metrics, HEAP_ALLOC_BYTES, " allocated in ");
    add_total(&line, study, &metrics, HEAP_ALLOC_COUNT, " blocks; ");
    size_t processes = count_processes(study, metrics.ids[HEAP_PEAK_BYTES]);
    add_total(&line, study, &metrics, HEAP_PEAK_BYTES, processes > 1 ? "" : " at the peak, ");
    if (processes > 1)
        buffer_format(&line, " at the peaks of %zu processes, added up; ", processes);
    add_total(&line, study, &metrics, HEAP_LIVE_BYTES, " live at the end");
    terminal_paragraph(output, STYLE_PLAIN, "", buffer_string(&line));
}

struct heap_columns heap_columns_add(struct sheet *sheet, const struct study *study, bool is_brief)
{
    static const enum heap_metric main_ones[] = {HEAP_PEAK_BYTES, HEAP_LIVE_BYTES, HEAP_ALLOC_COUNT,
                                                 HEAP_ALLOC_BYTES, HEAP_SHORT_LIVED};
    const size_t brief_count = 3;
    struct heap_columns columns = {heap_metrics_find(study->profile)};
    columns.chosen = heap_metric_of(&columns.metrics, study->metric);
    if (!heap_is_recorded(&columns.metrics) || columns.chosen >= HEAP_SAMPLES)
        return columns;
    columns.has_margin = columns.metrics.sample_interval > 0;
    if (columns.has_margin)
        sheet_column(sheet, "error", COLUMN_NUMBER);
    for (size_t i = 0; i < (is_brief ? brief_count : ARRAY_LENGTH(main_ones)); i++) {
        metric_id metric = columns.metrics.ids[main_ones[i]];
        if (metric == study->metric || !study_has_metric(study, metric))
            continue;
        columns.items[columns.count++] = main_ones[i];
        sheet_column(sheet, metric_name(study->profile, metric), COLUMN_NUMBER);
    }
    return columns;
}

void heap_columns_fill(const struct heap_columns *columns, struct sheet *sheet,
                       const struct profile *profile, const struct tally *tally, uint32_t row,
                       bool of_total)
{
    const struct heap_metrics *metrics = &columns->metrics;
    if (columns->has_margin) {
        metric_id chosen = metrics->ids[columns->chosen];
        int64_t value = row_value(tally, chosen, row, of_total);
        if (value)
            add_margin(&sheet->cell, row_margin(metrics, chosen, tally, row, of_total), value);
        sheet_end_cell(sheet, STYLE_FAINT);
    }
    FOR_EACH (which, columns)
        sheet_value(sheet, STYLE_FAINT, profile, metrics->ids[*which],
                    row_value(tally, metrics->ids[*which], row, of_total));
}

struct size_class {
    int64_t count, bytes;
};

static struct error *sum_sizes(const struct study *study, const struct heap_metrics *metrics,
                               struct size_class classes[static SIZE_CLASSES])
{
    struct profile *profile = study->profile;
    OWNED(selected) *facts =
        selected_create(profile, study->selection, SCAN(FACT_HISTOGRAM), false);
    for (const struct fact *fact; (fact = selected_next(facts));) {
        if (strcmp(profile_text(profile, fact->name), HEAP_SIZES) != 0)
            continue;
        struct size_class *class = &classes[fact->low > 0 ? 64 - __builtin_clzll(fact->low) : 0];
        add_saturating(&class->count, fact_weight(profile, fact, metrics->ids[HEAP_ALLOC_COUNT]));
        add_saturating(&class->bytes, fact_weight(profile, fact, metrics->ids[HEAP_ALLOC_BYTES]));
    }
    return selected_outcome(facts);
}

// The sizes are not kept by stack.
struct error *report_write_heap_sizes(struct output *output, const struct study *study)
{
    struct heap_metrics metrics = heap_metrics_find(study->profile);
    if (!heap_is_recorded(&metrics) || study->selection->stacks.count)
        return NULL;
    struct size_class classes[SIZE_CLASSES] = {0};
    TRY(sum_sizes(study, &metrics, classes));
    metric_id count = metrics.ids[HEAP_ALLOC_COUNT], bytes = metrics.ids[HEAP_ALLOC_BYTES];
    CLEANUP(sheet_deinit) struct sheet sheet = {0};
    sheet_column(&sheet, "Size from", COLUMN_NUMBER);
    sheet_column(&sheet, "Blocks", COLUMN_NUMBER);
    sheet_column(&sheet, "", COLUMN_BAR);
    sheet_column(&sheet, metric_name(study->profile, count), COLUMN_NUMBER);
    sheet_column(&sheet, metric_name(study->profile, bytes), COLUMN_NUMBER);
    for (size_t i = 0; i < SIZE_CLASSES; i++) {
        if (!classes[i].count)
            continue;
        double share = share_of(classes[i].count, study_total(study, count));
        units_bytes(&sheet.cell, i ? exp2((double)i - 1) : 0);
        sheet_end_cell(&sheet, STYLE_PLAIN);
        sheet_share(&sheet, share);
        sheet_bar(&sheet, share, 0);
        sheet_value(&sheet, STYLE_PLAIN, study->profile, count, classes[i].count);
        sheet_value(&sheet, STYLE_PLAIN, study->profile, bytes, classes[i].bytes);
    }
    if (sheet.cells.count) {
        buffer_add_byte(&output->text, '\n');
        sheet_write(&sheet, output);
    }
    return NULL;
}
