// The forms for people.
#include <inttypes.h>

#include "present/gpu/gpu.h"
#include "present/sheet.h"

#define UNKNOWN "N/A"

// It shows one field, or one against another: "70/700 W".
struct column {
    const char *title, *field, *whole, *unit;
};

static const struct column load_columns[] = {
    {"GPU", "index"},
    {"Util", "utilization.gpu", NULL, "%"},
    {"Memory", "memory.used", "memory.total", " MiB"},
    {"Temp", "temperature.gpu", NULL, " C"},
    {"Power", "power.draw", "enforced.power.limit", " W"},
    {"Fan", "fan.speed", NULL, "%"},
    {"Perf", "pstate"},
    {"Name", "name"},
    {0},
};

static const struct column state_columns[] = {
    {"GPU", "index"},
    {"Bus", "pci.bus_id"},
    {"Persistence", "persistence_mode"},
    {"Display", "display_active"},
    {"Compute", "compute_mode"},
    {"MIG", "mig.mode.current"},
    {"ECC errors", "ecc.errors.uncorrected.volatile.total"},
    {0},
};

static bool add_field(struct buffer *cell, const struct gpu_field *field,
                      const struct gpu_subject *subject)
{
    double number = gpu_field_number(field, subject);
    if (!isnan(number)) {
        buffer_format(cell, "%.0f", number);
    } else if (!gpu_field_write(cell, field, subject)) {
        buffer_add_string(cell, UNKNOWN);
        return false;
    }
    return true;
}

static void add_cell(struct sheet *sheet, const struct gpu_field *fields,
                     const struct column *column, const struct gpu_subject *subject)
{
    bool is_known = add_field(&sheet->cell, gpu_field_find(fields, column->field), subject);
    if (column->whole) {
        buffer_add_byte(&sheet->cell, '/');
        is_known |= add_field(&sheet->cell, gpu_field_find(fields, column->whole), subject);
    }
    if (!is_known)
        sheet->cell.count = strlen(UNKNOWN); // once is enough
    else if (column->unit)
        buffer_add_string(&sheet->cell, column->unit);
    sheet_end_cell(sheet, is_known ? STYLE_PLAIN : STYLE_FAINT);
}

static void write_gpus(struct output *output, const struct column *columns,
                       const struct gpu_subjects *gpus)
{
    CLEANUP(sheet_deinit) struct sheet sheet = {0};
    for (const struct column *column = columns; column->title; column++)
        sheet_column(&sheet, column->title,
                     strcmp(column->field, "name") == 0 ? COLUMN_TEXT : COLUMN_NUMBER);
    FOR_EACH (subject, gpus)
        for (const struct column *column = columns; column->title; column++)
            add_cell(&sheet, gpu_fields, column, subject);
    buffer_add_byte(&output->text, '\n');
    sheet_write(&sheet, output);
}

static void write_processes(struct output *output, const struct gpu_report *report)
{
    static const struct column pid = {"PID", "pid"}, name = {"Process", "process_name"},
                               memory = {"Memory", "used_gpu_memory", NULL, " MiB"};
    CLEANUP(sheet_deinit) struct sheet sheet = {0};
    sheet_column(&sheet, "GPU", COLUMN_NUMBER);
    sheet_column(&sheet, pid.title, COLUMN_NUMBER);
    sheet_column(&sheet, "Type", COLUMN_NUMBER);
    sheet_column(&sheet, memory.title, COLUMN_NUMBER);
    sheet_column(&sheet, name.title, COLUMN_TEXT);
    FOR_EACH (subject, &report->processes) {
        add_cell(&sheet, gpu_fields, &load_columns[0], subject);
        add_cell(&sheet, gpu_process_fields, &pid, subject);
        sheet_text(&sheet, STYLE_PLAIN, gpu_process_type(subject->process));
        add_cell(&sheet, gpu_process_fields, &memory, subject);
        add_cell(&sheet, gpu_process_fields, &name, subject);
    }
    buffer_add_byte(&output->text, '\n');
    if (report->processes.count)
        sheet_write(&sheet, output);
    bool knows_all = true;
    FOR_EACH (subject, &report->gpus) {
        knows_all &= subject->gpu->knows_processes;
        if (!subject->gpu->knows_processes)
            terminal_line(output, STYLE_FAINT, "  The processes of GPU %u are unknown.",
                          subject->gpu->index);
    }
    if (knows_all && !report->processes.count)
        terminal_line(output, STYLE_FAINT, "  No running processes found.");
}

static void describe_throttling(struct buffer *into, const struct gpu_figures *gpu)
{
    static const struct {
        enum gpu_clock_reason reason;
        const char *words;
    } causes[] = {
        {GPU_REASON_POWER_CAP, "its power cap"},
        {GPU_REASON_SOFTWARE_THERMAL, "heat (by the driver)"},
        {GPU_REASON_HARDWARE_THERMAL, "heat (by the hardware)"},
        {GPU_REASON_POWER_BRAKE, "the power supply's brake"},
        {GPU_REASON_HARDWARE_SLOWDOWN, "a hardware slowdown"},
    };
    uint64_t reasons = gpu->values[GPU_CLOCK_REASONS], now = gpu->values[GPU_SM_CLOCK],
             most = gpu->values[GPU_MAX_SM_CLOCK];
    for (size_t i = 0; reasons != FIGURE_UNKNOWN && i < ARRAY_LENGTH(causes); i++)
        if (reasons & causes[i].reason)
            buffer_format(into, "%s%s", into->count ? ", " : "", causes[i].words);
    if (into->count && now != FIGURE_UNKNOWN && most != FIGURE_UNKNOWN)
        buffer_format(into, "; it runs at %" PRIu64 " of %" PRIu64 " MHz", now, most);
}

static void write_marks(struct output *output, const struct gpu_figures *gpu)
{
    CLEANUP(buffer_deinit) struct buffer throttling = {0};
    describe_throttling(&throttling, gpu);
    double temperature = figure_real(gpu->values[GPU_TEMPERATURE]);
    if (gpu->fault)
        terminal_write(output, STYLE_BAD, "! GPU %u does not answer: %s", gpu->index, gpu->fault);
    else if (throttling.count)
        terminal_write(output, STYLE_BAD, "! GPU %u is throttled by %s", gpu->index,
                       buffer_string(&throttling));
    else if (temperature > GPU_HOT)
        terminal_write(output, STYLE_BAD, "! GPU %u is hot: %.0f C", gpu->index, temperature);
    else
        return;
    buffer_add_byte(&output->text, '\n');
}

static const char *or_unknown(const char *text)
{
    return *text ? text : UNKNOWN;
}

void gpu_write_tables(struct output *output, const struct gpu_report *report)
{
    const struct gpu_reading *reading = report->reading;
    gpu_field_write(&output->text, gpu_field_find(gpu_fields, "timestamp"), report->gpus.items);
    terminal_write(output, STYLE_PLAIN, ", driver %s", or_unknown(reading->driver_version));
    if (reading->cuda_version != FIGURE_UNKNOWN)
        buffer_format(&output->text, ", CUDA %" PRIu64 ".%" PRIu64, reading->cuda_version / 1000,
                      reading->cuda_version % 1000 / 10);
    buffer_add_byte(&output->text, '\n');
    write_gpus(output, load_columns, &report->gpus);
    FOR_EACH (subject, &report->gpus)
        write_marks(output, subject->gpu);
    write_gpus(output, state_columns, &report->gpus);
    write_processes(output, report);
}

void gpu_write_list(struct output *output, const struct gpu_report *report)
{
    FOR_EACH (subject, &report->gpus) {
        const struct gpu_figures *gpu = subject->gpu;
        terminal_write(output, STYLE_PLAIN, "GPU %u: %s (UUID: %s)", gpu->index,
                       or_unknown(gpu->name), or_unknown(gpu->uuid));
        buffer_add_byte(&output->text, '\n');
    }
}
