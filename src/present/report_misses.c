#include "present/report_misses.h"

#include "analyse/names.h"
#include "present/units.h"

#define ROOM_FOR_COUNTS 160
#define ROOM_FOR_ALL_RATES 110

static const struct {
    const char *name, *title, *rate_title, *property;
} kinds[MISS_METRIC_COUNT] = {
    [MISSES_L1I] = {"L1i", "L1i misses", "L1i miss", PROPERTY_L1I},
    [MISSES_L1D] = {"L1d", "L1d misses", "L1d miss", PROPERTY_L1D},
    [MISSES_L2] = {"L2", "L2 misses", "L2 miss", PROPERTY_L2},
    [MISSES_LL] = {"LL", "LL misses", "LL miss", PROPERTY_LL},
    [MISSES_BRANCH] = {"branch", "branch misses", "br miss"},
    [TRIES_READS] = {.title = "reads"},
    [TRIES_WRITES] = {.title = "writes"},
};

static int64_t size_of(const struct profile *profile, enum miss_metric kind)
{
    return kinds[kind].property ? profile_get_integer(profile, kinds[kind].property, 0) : 0;
}

static int64_t ways_of(const struct profile *profile, enum miss_metric kind)
{
    AUTO_FREE char *property = string_format("%s" PROPERTY_WAYS_SUFFIX, kinds[kind].property);
    return profile_get_integer(profile, property, 0);
}

static void write_geometry(struct output *output, const struct profile *profile)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    for (enum miss_metric kind = 0; kind < MISS_KINDS; kind++) {
        if (!size_of(profile, kind))
            continue;
        buffer_format(&text, "%s ", kinds[kind].name);
        units_bytes(&text, (double)size_of(profile, kind));
        buffer_format(&text, " %jd-way, ", (intmax_t)ways_of(profile, kind));
    }
    if (!text.count)
        return;
    buffer_format(&text, "lines of %jd B",
                  (intmax_t)profile_get_integer(profile, PROPERTY_LINE_SIZE, 0));
    terminal_paragraph(output, STYLE_PLAIN, "caches: ", buffer_string(&text));
}

void report_write_miss_totals(struct output *output, const struct study *study)
{
    struct miss_metrics metrics = miss_metrics_find(study);
    if (!misses_are_recorded(&metrics))
        return;
    write_geometry(output, study->profile);
    struct miss_counts counts = miss_counts_in_all(&metrics, study);
    CLEANUP(buffer_deinit) struct buffer text = {0};
    for (enum miss_metric kind = 0; kind < MISS_KINDS; kind++) {
        if (!metrics.ids[kind])
            continue;
        buffer_format(&text, "%s%s ", text.count ? ", " : "", kinds[kind].name);
        units_count(&text, counts.of[kind]);
        buffer_add_string(&text, " (");
        units_share(&text, miss_rate(&metrics, &counts, kind));
        buffer_add_byte(&text, ')');
    }
    buffer_add_string(&text, "; of ");
    units_count(&text, counts.of[TRIES_READS]);
    buffer_add_string(&text, " reads and ");
    units_count(&text, counts.of[TRIES_WRITES]);
    buffer_add_string(&text, " writes");
    terminal_paragraph(output, STYLE_PLAIN, "misses: ", buffer_string(&text));
}

void json_miss_totals(struct json *json, const struct study *study)
{
    const struct profile *profile = study->profile;
    struct miss_metrics metrics = miss_metrics_find(study);
    struct miss_counts counts = miss_counts_in_all(&metrics, study);
    json_misses(json, profile, &metrics, &counts, false);
    if (!size_of(profile, MISSES_L1D))
        return;
    json_begin_object(json, "caches");
    for (enum miss_metric kind = 0; kind < MISS_KINDS; kind++) {
        if (!size_of(profile, kind))
            continue;
        json_begin_object(json, kinds[kind].name);
        json_integer(json, "size", size_of(profile, kind));
        json_integer(json, "ways", ways_of(profile, kind));
        json_integer(json, "line", profile_get_integer(profile, PROPERTY_LINE_SIZE, 0));
        json_end_object(json);
    }
    json_end_object(json);
}

struct miss_columns miss_columns_choose(const struct study *study, const struct output *output)
{
    static const enum miss_metric order[] = {TRIES_READS, TRIES_WRITES, MISSES_L1I,   MISSES_L1D,
                                             MISSES_L2,   MISSES_LL,    MISSES_BRANCH};
    unsigned room = output->width ?: ROOM_FOR_COUNTS;
    struct miss_columns columns = {miss_metrics_find(study), room >= ROOM_FOR_COUNTS};
    for (size_t i = 0; i < ARRAY_LENGTH(order); i++) {
        enum miss_metric kind = order[i];
        unsigned needed = kind >= MISS_KINDS                        ? ROOM_FOR_COUNTS
                          : kind == MISSES_L1I || kind == MISSES_L2 ? ROOM_FOR_ALL_RATES
                                                                    : 0;
        metric_id metric = columns.metrics.ids[kind];
        if (metric && (room >= needed || (metric == study->metric && kind < MISS_KINDS)))
            columns.items[columns.count++] = kind;
    }
    return columns;
}

const char *miss_column_title(const struct miss_columns *columns, size_t column)
{
    enum miss_metric kind = columns->items[column];
    return columns->with_counts ? kinds[kind].title : kinds[kind].rate_title;
}

void miss_column_add_cell(struct buffer *into, const struct miss_columns *columns, size_t column,
                          const struct miss_counts *counts)
{
    enum miss_metric kind = columns->items[column];
    if (!counts->of[kind])
        return;
    if (columns->with_counts)
        units_rounded_count(into, (double)counts->of[kind]);
    if (kind >= MISS_KINDS)
        return;
    CLEANUP(buffer_deinit) struct buffer rate = {0};
    units_share(&rate, miss_rate(&columns->metrics, counts, kind));
    buffer_format(into, "%*s", columns->with_counts ? (int)sizeof "100.0%" : 0,
                  buffer_string(&rate));
}

void json_misses(struct json *json, const struct profile *profile,
                 const struct miss_metrics *metrics, const struct miss_counts *counts,
                 bool with_counts)
{
    if (!misses_are_recorded(metrics))
        return;
    if (with_counts) {
        json_begin_object(json, "counts");
        for (size_t i = 0; i < MISS_METRIC_COUNT; i++)
            if (metrics->ids[i])
                json_integer(json, metric_name(profile, metrics->ids[i]), counts->of[i]);
        json_end_object(json);
    }
    json_begin_object(json, "miss_rates");
    for (enum miss_metric kind = 0; kind < MISS_KINDS; kind++)
        if (metrics->ids[kind])
            json_real(json, metric_name(profile, metrics->ids[kind]),
                      miss_rate(metrics, counts, kind));
    json_end_object(json);
}
