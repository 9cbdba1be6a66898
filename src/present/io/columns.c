#include "present/io/columns.h"

#include <stdio.h>

#define OF(kind, field) offsetof(struct disk_rates, of[REQUEST_##kind].field)
#define ALL(field) offsetof(struct disk_rates, all.field)

// clang-format off
#define REQUEST_COLUMNS(letter, kind, wait_mark)                                                   \
    {letter "/s", 7, IO_NUMBER, OF(kind, requests), .starts_part = true},                          \
    {letter "kB/s", 9, IO_SIZE, OF(kind, bytes)},                                                  \
    {letter "rqm/s", 8, IO_NUMBER, OF(kind, merges)},                                              \
    {"%" letter "rqm", 6, IO_SHARE, OF(kind, merged_share)},                                       \
    {letter "_await", 7, IO_NUMBER, OF(kind, wait), wait_mark},                                    \
    {letter "areq-sz", 8, IO_REQUEST_SIZE, OF(kind, size)}

#define LOAD_COLUMNS                                                                               \
    {"aqu-sz", 7, IO_NUMBER, offsetof(struct disk_rates, queue), DISK_MARK_QUEUED},                \
    {"%util", 6, IO_SHARE, offsetof(struct disk_rates, busy_share), DISK_MARK_SATURATED}
// clang-format on

static const struct io_column basic[] = {
    {"tps", 8, IO_NUMBER, ALL(requests)},
    {"kB_read/s", 12, IO_SIZE, OF(READ, bytes)},
    {"kB_wrtn/s", 12, IO_SIZE, OF(WRITE, bytes)},
    {"kB_dscd/s", 12, IO_SIZE, OF(DISCARD, bytes)},
    {"kB_read", 10, IO_TOTAL, OF(READ, total_bytes)},
    {"kB_wrtn", 10, IO_TOTAL, OF(WRITE, total_bytes)},
    {"kB_dscd", 10, IO_TOTAL, OF(DISCARD, total_bytes)},
    {0},
};

static const struct io_column basic_short[] = {
    {"tps", 8, IO_NUMBER, ALL(requests)},
    {"kB_read/s", 12, IO_SIZE, OF(READ, bytes)},
    {"kB_w+d/s", 12, IO_SIZE, OF(WRITE, bytes), .adds_discards = true},
    {"kB_read", 10, IO_TOTAL, OF(READ, total_bytes)},
    {"kB_w+d", 10, IO_TOTAL, OF(WRITE, total_bytes), .adds_discards = true},
    {0},
};

static const struct io_column extended[] = {
    REQUEST_COLUMNS("r", READ, DISK_MARK_SLOW),
    REQUEST_COLUMNS("w", WRITE, DISK_MARK_SLOW),
    REQUEST_COLUMNS("d", DISCARD, 0),
    {"f/s", 7, IO_NUMBER, OF(FLUSH, requests), .starts_part = true},
    {"f_await", 7, IO_NUMBER, OF(FLUSH, wait)},
    LOAD_COLUMNS,
    {0},
};

static const struct io_column extended_short[] = {
    {"tps", 8, IO_NUMBER, ALL(requests)},
    {"kB/s", 9, IO_SIZE, ALL(bytes)},
    {"rqm/s", 8, IO_NUMBER, ALL(merges)},
    {"await", 7, IO_NUMBER, ALL(wait), DISK_MARK_SLOW},
    {"areq-sz", 8, IO_REQUEST_SIZE, ALL(size)},
    LOAD_COLUMNS,
    {0},
};

const struct io_column *io_columns(const struct io_style *style)
{
    if (style->is_extended)
        return style->is_short ? extended_short : extended;
    return style->is_short ? basic_short : basic;
}

struct io_title io_title(const struct io_style *style, const struct io_column *column)
{
    struct io_title title;
    snprintf(title.text, sizeof title.text, "%s", column->title);
    char *unit = strstr(title.text, "kB");
    if (unit && style->in_megabytes)
        *unit = 'M';
    return title;
}

static double rate_at(const struct disk_rates *rates, size_t offset)
{
    return *(const double *)((const char *)rates + offset);
}

double io_amount(const struct io_column *column, const struct disk_rates *rates)
{
    double amount = rate_at(rates, column->offset);
    if (!column->adds_discards)
        return amount;
    double discarded = rate_at(rates, column->offset - OF(WRITE, bytes) + OF(DISCARD, bytes));
    return isnan(discarded) ? amount : amount + discarded;
}

double io_in_unit(const struct io_style *style, enum io_unit unit, double amount)
{
    double size = style->in_megabytes ? MIB : KIB;
    switch (unit) {
    case IO_SHARE:
        return 100 * amount;
    case IO_SIZE:
        return amount / size;
    case IO_TOTAL:
        return floor(amount / size);
    case IO_REQUEST_SIZE:
        return amount / KIB;
    case IO_NUMBER:
        break;
    }
    return amount;
}

const char *const io_cpu_titles[IO_CPU_COLUMNS] = {"%user",   "%nice",  "%system",
                                                   "%iowait", "%steal", "%idle"};

double io_cpu_share(const struct cpu_shares *shares, size_t column)
{
    static const enum tick_kind kinds[IO_CPU_COLUMNS] = {TICKS_USER,   TICKS_NICE,  TICKS_SYSTEM,
                                                         TICKS_IOWAIT, TICKS_STEAL, TICKS_IDLE};
    double interrupts = shares->of[TICKS_IRQ] + shares->of[TICKS_SOFTIRQ];
    return shares->of[kinds[column]] + (kinds[column] == TICKS_SYSTEM ? interrupts : 0);
}

struct io_date io_now(bool with_time)
{
    const char *format = getenv("S_TIME_FORMAT");
    bool is_iso = format && strcmp(format, "ISO") == 0;
    struct io_date date;
    struct tm now;
    localtime_r(&(time_t){time(NULL)}, &now);
    size_t length = is_iso ? strftime(date.text, sizeof date.text, "%F", &now)
                           : (size_t)snprintf(date.text, sizeof date.text, "%02d/%02d/%02d",
                                              now.tm_mon + 1, now.tm_mday, now.tm_year % 100);
    if (with_time)
        strftime(date.text + length, sizeof date.text - length, is_iso ? "T%T%z" : " %T", &now);
    return date;
}
