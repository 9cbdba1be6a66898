#include "present/units.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "analyse/names.h"

#define MAX_DECIMALS 18

static void add_digits(struct buffer *into, int64_t value, uint32_t decimals, bool grouped)
{
    decimals = MIN(decimals, MAX_DECIMALS);
    char digits[24];
    uint64_t size = value < 0 ? -(uint64_t)value : (uint64_t)value;
    int length = snprintf(digits, sizeof digits, "%0*" PRIu64, (int)decimals + 1, size);
    int whole = length - (int)decimals;
    while (length > whole && digits[length - 1] == '0')
        length--;
    if (value < 0)
        buffer_add_byte(into, '-');
    for (int i = 0; i < length; i++) {
        if (i == whole)
            buffer_add_byte(into, '.');
        else if (grouped && i && i < whole && (whole - i) % 3 == 0)
            buffer_add_byte(into, ',');
        buffer_add_byte(into, digits[i]);
    }
}

void units_count(struct buffer *into, int64_t count)
{
    add_digits(into, count, 0, true);
}

void units_exact(struct buffer *into, int64_t value, uint32_t decimals)
{
    if (decimals)
        add_digits(into, value, decimals, false);
    else
        buffer_add_decimal(into, value);
}

// `names` ends with NULL.
static void add_scaled(struct buffer *into, double value, double step, const char *const *names)
{
    bool is_whole = value == trunc(value);
    for (; fabs(value) >= 999.5 && names[1]; names++) {
        value /= step;
        is_whole = false;
    }
    int decimals = is_whole || fabs(value) >= 99.95 ? 0 : fabs(value) >= 9.995 ? 1 : 2;
    buffer_format(into, "%.*f%s", decimals, value, *names);
}

void units_rounded_count(struct buffer *into, double count)
{
    static const char *const names[] = {"", "k", "M", "G", "T", "P", NULL};
    add_scaled(into, count, 1000, names);
}

void units_time(struct buffer *into, double nanoseconds)
{
    static const char *const names[] = {" ns", " us", " ms", " s", NULL};
    add_scaled(into, nanoseconds, 1000, names);
}

void units_bytes(struct buffer *into, double bytes)
{
    static const char *const names[] = {" B", " KiB", " MiB", " GiB", " TiB", " PiB", NULL};
    add_scaled(into, bytes, 1024, names);
}

void units_share(struct buffer *into, double share)
{
    if (share > 0 && share < 0.0005)
        buffer_add_string(into, "<0.1%");
    else if (share >= 0.9995 && share < 1)
        buffer_add_string(into, ">99.9%");
    else
        buffer_format(into, "%.1f%%", 100 * share + 0.0);
}

void units_value(struct buffer *into, const struct profile *profile, metric_id id, int64_t value)
{
    const struct metric *metric = &profile->metrics.items[id];
    if (metric->unit == UNIT_NANOSECONDS)
        units_time(into, metric_real(profile, id, value));
    else if (metric->unit == UNIT_BYTES)
        units_bytes(into, metric_real(profile, id, value));
    else
        add_digits(into, value, metric->decimals, true);
    if (metric->unit == UNIT_PERCENT)
        buffer_add_byte(into, '%');
    if (metric->unit == UNIT_OTHER && metric->unit_name)
        buffer_format(into, " %s", profile_text(profile, metric->unit_name));
}
