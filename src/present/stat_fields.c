// A line of separated fields for each count: perf's, and then a status. A field that holds a
// number is empty where there is none.
#include "present/stat.h"

#include <math.h>

#include "analyse/topdown.h"
#include "base/text.h"

struct line {
    struct buffer *text;
    const struct stat_style *style;
};

// Quoted as in CSV, if it has to be.
static void add_field(struct line line, const char *field)
{
    CLEANUP(buffer_deinit) struct buffer plain = {0};
    text_escape(&plain, field, strlen(field), TEXT_PLAIN);
    const char *safe = buffer_string(&plain);
    const char *quote = strstr(safe, line.style->separator) || strchr(safe, '"') ? "\"" : "";
    buffer_add_string(line.text, quote);
    for (; *safe; safe++)
        buffer_add(line.text, *safe == '"' ? "\"\"" : safe, *safe == '"' ? 2 : 1);
    buffer_format(line.text, "%s%s", quote, line.style->separator);
}

static void add_number(struct line line, double value, int decimals, const char *suffix)
{
    AUTO_FREE char *text = string_format("%.*f%s", decimals, value, suffix);
    add_field(line, isnan(value) ? "" : text);
}

static void add_line(struct line line, const struct count *count, struct count_rate rate,
                     double runs)
{
    if (line.style->has_intervals)
        add_number(line, (double)line.style->time / 1e9, 9, "");
    if (count->cpu >= 0)
        buffer_format(line.text, "CPU%d%s", count->cpu, line.style->separator);
    add_number(line, count_value(count), stat_decimals(count), "");
    add_field(line, count->unit);
    add_field(line, count->name);
    if (line.style->has_spread)
        add_number(line, stat_spread_percent(&count->total), 2, "%");
    add_number(line, count->obstacle ? NAN : (double)count->running / runs, 0, "");
    add_number(line, stat_running_percent(count), 2, "");
    add_number(line, rate.value, rate.decimals, "");
    add_field(line, rate.unit);
}

static void end_line(struct line line, enum count_status status)
{
    add_field(line, stat_status_name(status));
    line.text->count -= strlen(line.style->separator);
    buffer_add_byte(line.text, '\n');
}

// A share has only the fields of a rate, and the core type in place of an event.
static void add_topdown(struct line line, const struct topdown *topdown)
{
    struct count blank = {topdown->core_type ? topdown->core_type : "", "", .cpu = topdown->cpu,
                          .obstacle = COUNT_NOT_COUNTED};
    for (size_t i = 0; i < topdown->share_count; i++) {
        const struct topdown_share *share = &topdown->shares[i];
        AUTO_FREE char *unit = string_format("%% %s", share->name);
        add_line(line, &blank, (struct count_rate){100 * share->share, unit, 2}, 1);
        end_line(line, isnan(share->share) ? COUNT_NOT_COUNTED : COUNT_EXACT);
    }
}

void stat_fields(struct output *output, const struct counts *counts, const struct stat_style *style)
{
    struct line line = {&output->text, style};
    AUTO_FREE struct count_rate *rates = count_rates(counts);
    FOR_EACH (count, counts) {
        add_line(line, count, rates[count - counts->items], (double)counts->elapsed.count);
        end_line(line, count_status(count));
    }
    AUTO_FREE struct topdowns topdowns = topdowns_find(counts);
    FOR_EACH (topdown, &topdowns)
        add_topdown(line, topdown);
}
