// The table for people.
#include "present/stat.h"

#include <math.h>

#include "analyse/topdown.h"
#include "base/text.h"

#define NAME_WIDTH 32
#define RATE_UNIT_WIDTH 23

static void add_plain(struct buffer *line, const char *text)
{
    text_escape(line, text, strlen(text), TEXT_PLAIN);
}

static void pad_to(struct buffer *line, size_t end)
{
    while (line->count < end)
        buffer_add_byte(line, ' ');
}

static void end_line(struct buffer *line)
{
    while (line->count && *vector_last(line) == ' ')
        line->count--;
    buffer_add_byte(line, '\n');
}

static void start_line(struct buffer *line, const struct stat_style *style, int cpu)
{
    if (style->has_intervals)
        buffer_format(line, "%16.9f ", (double)style->time / 1e9);
    if (cpu >= 0)
        buffer_format(line, "CPU%-8d", cpu);
}

static void add_value(struct buffer *line, const struct count *count, bool groups_digits)
{
    double value = count_value(count);
    AUTO_FREE char *plain = isnan(value)
                                ? string_format("<%s>", stat_status_name(count_status(count)))
                                : string_format("%.*f", stat_decimals(count), value);
    CLEANUP(buffer_deinit) struct buffer grouped = {0};
    size_t digits = groups_digits ? strspn(plain, "0123456789") : 0;
    for (size_t i = 0; plain[i]; i++) {
        if (i && i < digits && (digits - i) % 3 == 0)
            buffer_add_byte(&grouped, ',');
        buffer_add_byte(&grouped, plain[i]);
    }
    buffer_format(line, "%18s ", buffer_string(&grouped));
}

static void add_rate(struct buffer *line, struct count_rate rate)
{
    size_t end = line->count + strlen(" # 12345678 ") + RATE_UNIT_WIDTH;
    if (*rate.unit == '%')
        buffer_format(line, " # %7.*f%s", rate.decimals, rate.value, rate.unit);
    else if (!isnan(rate.value))
        buffer_format(line, " # %*.*f%*s %s", 5 + rate.decimals, rate.decimals, rate.value,
                      3 - rate.decimals, "", rate.unit);
    pad_to(line, end);
}

static void add_count(struct buffer *line, const struct count *count, struct count_rate rate,
                      const struct stat_style *style, size_t name_width)
{
    start_line(line, style, count->cpu);
    add_value(line, count, style->groups_digits);
    size_t name_end = line->count + strlen("msec ") + name_width;
    buffer_format(line, "%-4s ", count->unit);
    add_plain(line, count->name);
    pad_to(line, name_end);
    add_rate(line, rate);
    if (style->has_spread && count->total.count > 1)
        buffer_format(line, "  ( +-%6.2f%% )", stat_spread_percent(&count->total));
    if (count->running < count->enabled)
        buffer_format(line, "  (%.2f%%)", stat_running_percent(count));
    end_line(line);
}

static void add_topdown(struct buffer *text, const struct topdown *topdown,
                        const struct stat_style *style)
{
    buffer_format(text, "\n Pipeline slots%s%s:\n\n", topdown->core_type ? " on " : "",
                  topdown->core_type ? topdown->core_type : "");
    for (size_t i = 0; i < topdown->share_count; i++) {
        const struct topdown_share *share = &topdown->shares[i];
        start_line(text, style, topdown->cpu);
        if (isnan(share->share))
            buffer_format(text, "%18s  ", "<not counted>");
        else
            buffer_format(text, "%18.1f %%", 100 * share->share);
        buffer_format(text, "    %s%-20s%s", share->is_detail ? "  " : "", share->name,
                      share->is_high ? "(high)" : "");
        end_line(text);
    }
}

static void add_times(struct buffer *text, const struct counts *counts)
{
    const struct mean *elapsed = &counts->elapsed;
    buffer_format(text, "\n%18.9f ", elapsed->value / 1e9);
    if (elapsed->count > 1)
        buffer_format(text, "+- %.9f seconds time elapsed  ( +-%6.2f%% )\n\n",
                      mean_error(elapsed) / 1e9, stat_spread_percent(elapsed));
    else
        buffer_add_string(text, "seconds time elapsed\n\n");
    if (counts->user.count)
        buffer_format(text, "%18.9f seconds user\n%18.9f seconds sys\n\n", counts->user.value / 1e9,
                      counts->system.value / 1e9);
}

static void add_title(struct buffer *text, const struct counts *counts, const char *subject)
{
    buffer_add_string(text, "\n Performance counter stats for ");
    add_plain(text, subject);
    if (counts->elapsed.count > 1)
        buffer_format(text, " (%zu runs)", counts->elapsed.count);
    buffer_add_string(text, ":\n\n");
}

void stat_text_heading(struct output *output)
{
    buffer_format(&output->text, "#%15s %18s unit events\n", "time", "counts");
}

void stat_text(struct output *output, const struct counts *counts, const struct stat_style *style)
{
    if (!style->has_intervals)
        add_title(&output->text, counts, style->subject);
    size_t name_width = NAME_WIDTH;
    FOR_EACH (count, counts)
        name_width = MAX(name_width, strlen(count->name));
    AUTO_FREE struct count_rate *rates = count_rates(counts);
    FOR_EACH (count, counts)
        add_count(&output->text, count, rates[count - counts->items], style, name_width);
    AUTO_FREE struct topdowns topdowns = topdowns_find(counts);
    FOR_EACH (topdown, &topdowns)
        add_topdown(&output->text, topdown, style);
    if (!style->has_intervals)
        add_times(&output->text, counts);
}
