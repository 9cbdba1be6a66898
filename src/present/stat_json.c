// An object on a line for each count, with perf's keys. A number that is missing is null.
#include "present/stat.h"

#include <math.h>

#include "analyse/topdown.h"
#include "base/json.h"

static void begin_line(struct json *json, const struct stat_style *style, int cpu,
                       const char *core_type)
{
    json_begin_object(json, NULL);
    if (style->has_intervals)
        json_real(json, "interval", (double)style->time / 1e9);
    if (cpu >= 0)
        json_integer(json, "cpu", cpu);
    if (core_type)
        json_string(json, "core-type", core_type);
}

static void end_line(struct json *json, double metric, const char *unit)
{
    json_real(json, "metric-value", metric);
    json_string(json, "metric-unit", unit);
    json_end_object(json);
    json_end_line(json);
}

static void add_count(struct json *json, const struct counts *counts, const struct count *count,
                      struct count_rate rate, const struct stat_style *style)
{
    begin_line(json, style, count->cpu, count->core_type);
    double value = count_value(count), runs = (double)counts->elapsed.count;
    json_real(json, "counter-value", runs == 1 && !stat_decimals(count) ? round(value) : value);
    json_string(json, "unit", count->unit);
    json_string(json, "event", count->name);
    json_string(json, "status", stat_status_name(count_status(count)));
    if (style->has_spread)
        json_real(json, "variance", stat_spread_percent(&count->total));
    json_real(json, "event-runtime", count->obstacle ? NAN : round((double)count->running / runs));
    json_real(json, "pcnt-running", stat_running_percent(count));
    json_real(json, "elapsed", counts->elapsed.value / 1e9);
    end_line(json, rate.value, rate.unit);
}

static void add_topdown(struct json *json, const struct topdown *topdown,
                        const struct stat_style *style)
{
    for (size_t i = 0; i < topdown->share_count; i++) {
        const struct topdown_share *share = &topdown->shares[i];
        begin_line(json, style, topdown->cpu, topdown->core_type);
        json_string(json, "topdown", share->name);
        json_integer(json, "level", 1 + share->is_detail);
        json_bool(json, "high", share->is_high);
        end_line(json, 100 * share->share, "% of slots");
    }
}

void stat_json(struct output *output, const struct counts *counts, const struct stat_style *style)
{
    CLEANUP(json_deinit) struct json json;
    json_init(&json, output);
    AUTO_FREE struct count_rate *rates = count_rates(counts);
    FOR_EACH (count, counts)
        add_count(&json, counts, count, rates[count - counts->items], style);
    AUTO_FREE struct topdowns topdowns = topdowns_find(counts);
    FOR_EACH (topdown, &topdowns)
        add_topdown(&json, topdown, style);
}
