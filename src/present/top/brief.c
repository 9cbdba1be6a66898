#include "present/top/brief.h"

#include <math.h>

#include "base/clock.h"

static bool add_if_unknown(struct buffer *into, double value)
{
    if (!isfinite(value))
        buffer_add_byte(into, '-');
    return !isfinite(value);
}

static void add_two_digits(struct buffer *into, char separator, int64_t value)
{
    const char text[] = {separator, (char)('0' + value / 10), (char)('0' + value % 10)};
    buffer_add(into, text, sizeof text);
}

static void add_tenths(struct buffer *into, double value)
{
    int64_t tenths = (int64_t)(10 * value + 0.5);
    buffer_add_decimal(into, tenths / 10);
    buffer_add_byte(into, '.');
    buffer_add_byte(into, '0' + tenths % 10);
}

void brief_whole(struct buffer *into, double value)
{
    if (!add_if_unknown(into, value))
        buffer_add_decimal(into, (int64_t)value);
}

void brief_percent(struct buffer *into, double share)
{
    if (add_if_unknown(into, share))
        return;
    if (share < 9.9995)
        add_tenths(into, 100 * share);
    else
        brief_whole(into, 100 * share + 0.5);
}

void brief_bytes(struct buffer *into, double bytes)
{
    if (add_if_unknown(into, bytes))
        return;
    size_t steps = 0;
    for (; bytes >= 999.5 && steps < 6; steps++)
        bytes /= 1024;
    if (!steps || bytes >= 99.95) {
        brief_whole(into, bytes + 0.5);
    } else if (bytes >= 9.995) {
        add_tenths(into, bytes);
    } else {
        int64_t hundredths = (int64_t)(100 * bytes + 0.5);
        buffer_add_decimal(into, hundredths / 100);
        add_two_digits(into, '.', hundredths % 100);
    }
    if (steps)
        buffer_add_byte(into, "KMGTPE"[steps - 1]);
}

void brief_change(struct buffer *into, double bytes)
{
    if (fabs(bytes) >= 0.5)
        buffer_add_byte(into, bytes < 0 ? '-' : '+');
    brief_bytes(into, fabs(bytes));
}

void brief_time(struct buffer *into, double nanoseconds)
{
    if (add_if_unknown(into, nanoseconds))
        return;
    int64_t hundredths = (int64_t)(nanoseconds / (double)(10 * MILLISECOND));
    int64_t seconds = hundredths / 100, minutes = seconds / 60, hours = minutes / 60;
    if (!hours) {
        buffer_add_decimal(into, minutes);
        add_two_digits(into, ':', seconds % 60);
        add_two_digits(into, '.', hundredths % 100);
    } else if (hours < 24) {
        buffer_add_decimal(into, hours);
        add_two_digits(into, 'h', minutes % 60);
        add_two_digits(into, ':', seconds % 60);
    } else {
        buffer_add_decimal(into, hours / 24);
        add_two_digits(into, 'd', hours % 24);
        buffer_add_byte(into, 'h');
    }
}
