#include <sys/utsname.h>

#include "present/io/columns.h"

void io_begin_json(struct json *json, size_t cpus)
{
    struct utsname system = {0};
    uname(&system);
    json_begin_object(json, NULL);
    json_begin_object(json, "sysstat");
    json_begin_array(json, "hosts");
    json_begin_object(json, NULL);
    json_string(json, "nodename", system.nodename);
    json_string(json, "sysname", system.sysname);
    json_string(json, "release", system.release);
    json_string(json, "machine", system.machine);
    json_integer(json, "number-of-cpus", (int64_t)cpus);
    json_string(json, "date", io_now(false).text);
    json_begin_array(json, "statistics");
}

void io_end_json(struct json *json)
{
    json_end_array(json);
    json_end_object(json);
    json_end_array(json);
    json_end_object(json);
    json_end_object(json);
    json_end_line(json);
}

static void write_cell(struct json *json, const struct io_style *style, const char *title,
                       enum io_unit unit, double amount)
{
    double value = io_in_unit(style, unit, amount);
    if (unit == IO_TOTAL && value < 0x1p63)
        json_integer(json, title, (int64_t)value);
    else
        json_real(json, title + (*title == '%'), value);
}

static void write_marks(struct json *json, unsigned marks)
{
    json_begin_array(json, "marks");
    if (marks & DISK_MARK_SLOW)
        json_string(json, NULL, "slow");
    if (marks & DISK_MARK_QUEUED)
        json_string(json, NULL, "long-queue");
    if (marks & DISK_MARK_SATURATED)
        json_string(json, NULL, "saturated");
    json_end_array(json);
}

static void write_disk(struct json *json, const struct io_style *style, const struct io_row *row)
{
    json_begin_object(json, NULL);
    json_string(json, "disk_device", row->name);
    for (const struct io_column *column = io_columns(style); column->title; column++)
        write_cell(json, style, io_title(style, column).text, column->unit,
                   io_amount(column, &row->rates));
    if (!style->is_plain)
        write_marks(json, disk_marks(row->disk, &row->rates));
    json_end_object(json);
}

static void write_processes(struct json *json, const struct io_report *report)
{
    json_begin_array(json, "processes");
    FOR_EACH (task, &report->processes) {
        json_begin_object(json, NULL);
        json_integer(json, "pid", (*task)->identity.pid);
        json_string(json, "user", (*task)->user);
        json_string(json, "name", (*task)->name);
        json_real(json, "read_bytes/s", (*task)->read_rate);
        json_real(json, "written_bytes/s", (*task)->write_rate);
        json_end_object(json);
    }
    json_end_array(json);
    json_integer(json, "unknown_processes", (int64_t)report->unknown_processes);
}

void io_write_json(struct json *json, const struct io_report *report)
{
    const struct io_style *style = report->style;
    json_begin_object(json, NULL);
    if (style->shows_time)
        json_string(json, "timestamp", io_now(true).text);
    if (style->shows_cpu) {
        json_begin_object(json, "avg-cpu");
        for (size_t i = 0; i < IO_CPU_COLUMNS; i++)
            write_cell(json, style, io_cpu_titles[i], IO_SHARE, io_cpu_share(&report->cpu, i));
        json_end_object(json);
    }
    if (style->shows_disks) {
        json_begin_array(json, "disk");
        FOR_EACH (row, &report->rows)
            write_disk(json, style, row);
        json_end_array(json);
    }
    if (report->has_processes)
        write_processes(json, report);
    json_end_object(json);
}
