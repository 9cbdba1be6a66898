#include <sys/utsname.h>

#include "present/io/columns.h"
#include "present/sheet.h"
#include "present/units.h"

#define NAME_WIDTH 13
#define CPU_WIDTH 7
#define MOST_PROCESSES 10

void io_write_banner(struct output *output, size_t cpus)
{
    struct utsname system = {0};
    uname(&system);
    terminal_write(output, STYLE_PLAIN, "%s %s (%s)", system.sysname, system.release,
                   system.nodename);
    buffer_format(&output->text, " \t%s \t_%s_\t(%zu CPU)\n\n", io_now(false).text, system.machine,
                  cpus);
}

static void add_with_unit(struct buffer *text, int width, int decimals, double bytes)
{
    const char *unit = "kMGTP";
    for (bytes /= KIB; bytes >= KIB && unit[1]; unit++)
        bytes /= KIB;
    buffer_format(text, " %*.*f%c", width - 1, decimals, bytes, *unit);
}

// As " %*.*f", which takes a large table most of its time. Only printf knows which way a tie goes.
static void add_fixed(struct buffer *text, int width, int decimals, double value)
{
    static const double scales[] = {1, 10, 100};
    double scaled = value * scales[decimals], rounded = rint(scaled);
    if (!(scaled >= 0 && scaled < 1e12) || fabs(scaled - rounded) > 0.499) {
        buffer_format(text, " %*.*f", width, decimals, value);
        return;
    }
    char cell[32], *end = cell + sizeof cell, *at = end;
    for (uint64_t digits = (uint64_t)rounded; digits || end - at <= decimals; digits /= 10) {
        if (decimals && end - at == decimals)
            *--at = '.';
        *--at = (char)('0' + digits % 10);
    }
    do
        *--at = ' ';
    while (end - at <= width);
    buffer_add(text, at, end - at);
}

static void add_cell(struct buffer *text, const struct io_style *style, enum io_unit unit,
                     int width, double amount)
{
    double value = io_in_unit(style, unit, amount);
    if (isnan(amount))
        buffer_format(text, " %*s", width, "?");
    else if (!style->is_human || unit == IO_NUMBER)
        add_fixed(text, width, unit == IO_TOTAL ? 0 : style->decimals, value);
    else if (unit == IO_SHARE)
        buffer_format(text, " %*.*f%%", width - 1, MIN(style->decimals, 1), value);
    else
        add_with_unit(text, width, MIN(style->decimals, 1), amount);
}

static void write_cpu(struct output *output, const struct io_report *report)
{
    buffer_add_string(&output->text, "avg-cpu:");
    for (size_t i = 0; i < IO_CPU_COLUMNS; i++)
        buffer_format(&output->text, " %*s", CPU_WIDTH - !i, io_cpu_titles[i]);
    buffer_format(&output->text, "\n%*s", CPU_WIDTH, "");
    for (size_t i = 0; i < IO_CPU_COLUMNS; i++)
        add_cell(&output->text, report->style, IO_SHARE, CPU_WIDTH, io_cpu_share(&report->cpu, i));
    buffer_add_string(&output->text, "\n\n");
}

struct part {
    const struct io_column *first, *end;
};

static void write_cells(struct output *output, const struct io_style *style, struct part part,
                        const struct io_row *row)
{
    unsigned marks = disk_marks(row->disk, &row->rates);
    for (const struct io_column *column = part.first; column < part.end; column++) {
        double amount = io_amount(column, &row->rates);
        bool is_marked =
            marks & column->mark && (column->mark != DISK_MARK_SLOW || amount > DISK_SLOW_WAIT);
        if (is_marked)
            terminal_style(output, STYLE_BAD);
        add_cell(&output->text, style, column->unit, column->width, amount);
        if (is_marked)
            terminal_style(output, STYLE_PLAIN);
    }
}

// With no row, it writes the titles.
static void write_line(struct output *output, const struct io_style *style, struct part part,
                       const struct io_row *row)
{
    const char *name = row ? row->name : "Device";
    if (!style->is_pretty)
        terminal_write(output, STYLE_PLAIN, "%-*s", NAME_WIDTH, name);
    if (row)
        write_cells(output, style, part, row);
    for (const struct io_column *column = part.first; !row && column < part.end; column++)
        buffer_format(&output->text, " %*s", column->width, io_title(style, column).text);
    if (style->is_pretty)
        terminal_write(output, STYLE_PLAIN, " %s", name);
    buffer_add_byte(&output->text, '\n');
    output_drain(output);
}

static void write_disks(struct output *output, const struct io_report *report)
{
    const struct io_style *style = report->style;
    bool has_parts = style->is_pretty && !style->is_compact;
    for (struct part part = {.end = io_columns(style)}; part.end->title;) {
        part.first = part.end++;
        while (part.end->title && !(has_parts && part.end->starts_part))
            part.end++;
        write_line(output, style, part, NULL);
        FOR_EACH (row, &report->rows)
            write_line(output, style, part, row);
        buffer_add_byte(&output->text, '\n');
    }
}

static void explain_marks(struct output *output, const struct io_row *row)
{
    const struct disk_rates *rates = &row->rates;
    unsigned marks = disk_marks(row->disk, rates);
    for (size_t kind = REQUEST_READ; kind <= REQUEST_WRITE; kind++)
        if (rates->of[kind].wait > DISK_SLOW_WAIT)
            terminal_line(output, STYLE_BAD, "! %s is slow: %s take %.1f ms", row->name,
                          kind == REQUEST_READ ? "reads" : "writes", rates->of[kind].wait);
    if (marks & DISK_MARK_QUEUED)
        terminal_line(output, STYLE_BAD, "! %s has a long queue: %.1f requests", row->name,
                      rates->queue);
    if (marks & DISK_MARK_SATURATED)
        terminal_line(output, STYLE_BAD,
                      "! %s is saturated: it rotates, and is busy %.0f%% of the time", row->name,
                      100 * rates->busy_share);
}

static void write_marks(struct output *output, const struct io_report *report)
{
    bool has_marks = false;
    FOR_EACH (row, &report->rows) {
        explain_marks(output, row);
        has_marks |= disk_marks(row->disk, &row->rates) != 0;
    }
    if (has_marks)
        buffer_add_byte(&output->text, '\n');
}

static void add_rate(struct sheet *sheet, double bytes)
{
    units_bytes(&sheet->cell, round(bytes));
    sheet_end_cell(sheet, STYLE_PLAIN);
}

static void write_processes(struct output *output, const struct io_report *report)
{
    CLEANUP(sheet_deinit) struct sheet sheet = {0};
    sheet_column(&sheet, "PID", COLUMN_NUMBER);
    sheet_column(&sheet, "User", COLUMN_TEXT);
    sheet_column(&sheet, "Read/s", COLUMN_NUMBER);
    sheet_column(&sheet, "Written/s", COLUMN_NUMBER);
    sheet_column(&sheet, "Command", COLUMN_TEXT);
    size_t count = report->processes.count;
    for (size_t i = 0; i < MIN(count, MOST_PROCESSES); i++) {
        const struct task *task = report->processes.items[i];
        buffer_add_decimal(&sheet.cell, task->identity.pid);
        sheet_end_cell(&sheet, STYLE_PLAIN);
        sheet_text(&sheet, STYLE_PLAIN, task->user);
        add_rate(&sheet, task->read_rate);
        add_rate(&sheet, task->write_rate);
        sheet_text(&sheet, STYLE_PLAIN, task->name);
    }
    if (count)
        sheet_write(&sheet, output);
    if (count > MOST_PROCESSES)
        terminal_line(output, STYLE_FAINT, "  and %zu more", count - MOST_PROCESSES);
    if (report->unknown_processes)
        terminal_line(output, STYLE_FAINT, "  Not permitted to read the I/O of %zu process%s.",
                      report->unknown_processes, report->unknown_processes == 1 ? "" : "es");
    if (count || report->unknown_processes)
        buffer_add_byte(&output->text, '\n');
}

void io_write_text(struct output *output, const struct io_report *report)
{
    const struct io_style *style = report->style;
    if (style->shows_time)
        buffer_format(&output->text, "%s\n", io_now(true).text);
    if (style->shows_cpu)
        write_cpu(output, report);
    if (style->shows_disks)
        write_disks(output, report);
    else
        buffer_add_byte(&output->text, '\n');
    if (!style->is_plain) {
        write_marks(output, report);
        write_processes(output, report);
    }
    buffer_add_byte(&output->text, '\n');
}
