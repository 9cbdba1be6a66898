// Trace viewers draw spans, and few draw samples. So samples become a flame chart of spans.
#include <math.h>
#include <yajl/yajl_gen.h>

#include "analyse/names.h"
#include "base/clock.h"
#include "base/text.h"
#include "formats/chrome_trace.h"
#include "formats/json_column.h"
#include "formats/timeline.h"

// Added to the TID of a thread that has spans, for the row of its flame chart.
#define CHART_TID_OFFSET (1U << 30)

struct exporter {
    struct profile *profile;
    struct timeline timeline;
    uint32_t *numbers;
    VECTOR(bool) has_spans, is_named; // by track
    uint64_t event_count;
    struct json json;
};

static void exporter_deinit(struct exporter *exporter)
{
    timeline_deinit(&exporter->timeline);
    free(exporter->numbers);
    vector_deinit(&exporter->has_spans);
    vector_deinit(&exporter->is_named);
    json_deinit(&exporter->json);
}

static uint32_t pid_of(const struct exporter *exporter, track_id track)
{
    return exporter->numbers[export_process_of(exporter->profile, track)];
}

static void begin_event(struct exporter *exporter, const char *phase, const char *name,
                        uint32_t pid, uint32_t tid)
{
    struct json *json = &exporter->json;
    json_begin_object(json, NULL);
    json_string(json, "ph", phase);
    json_string(json, "name", name);
    json_integer(json, "pid", pid);
    json_integer(json, "tid", tid);
    exporter->event_count++;
}

// YAJL would write a double, which holds too few digits for nanoseconds since 1970.
static void write_time(struct json *json, const char *key, uint64_t time)
{
    buffer_format(&json->output->text, ",\"%s\":", key);
    export_add_fixed(&json->output->text, (int64_t)time, CHROME_TIME_DECIMALS);
}

static void write_name(struct exporter *exporter, const char *kind, uint32_t pid, uint32_t tid,
                       const char *name)
{
    struct json *json = &exporter->json;
    begin_event(exporter, "M", kind, pid, tid);
    json_string(json, "cat", "__metadata");
    json_begin_object(json, "args");
    json_string(json, "name", name);
    json_end_object(json);
    json_end_object(json);
}

static void introduce(struct exporter *exporter, track_id track)
{
    const struct profile *profile = exporter->profile;
    track_id process = export_process_of(profile, track), both[] = {process, track};
    for (size_t i = 0; i < ARRAY_LENGTH(both); i++) {
        const char *name = track_name(profile, both[i]);
        if (!exporter->is_named.items[both[i]] && *name)
            write_name(exporter, i ? "thread_name" : "process_name", exporter->numbers[process],
                       exporter->numbers[both[i]], name);
        exporter->is_named.items[both[i]] = true;
    }
}

static void begin_event_on(struct exporter *exporter, const char *phase, string_id name,
                           track_id track, uint64_t time)
{
    introduce(exporter, track);
    begin_event(exporter, phase, profile_text(exporter->profile, name), pid_of(exporter, track),
                exporter->numbers[track]);
    write_time(&exporter->json, "ts", time);
}

static void write_attributes(struct json *json, const struct profile *profile, attribute_id list)
{
    const struct attribute *category = profile_find_attribute(profile, list, CHROME_CATEGORY_KEY);
    json_string(json, "cat", profile_text(profile, category ? category->string : 0));
    json_begin_object(json, "args");
    for (; list; list = profile->attributes.items[list].next) {
        const struct attribute *attribute = &profile->attributes.items[list];
        const char *key = profile_text(profile, attribute->key);
        if (attribute->type == ATTRIBUTE_INTEGER)
            json_integer(json, key, attribute->integer);
        else if (attribute->type == ATTRIBUTE_REAL)
            json_real(json, key, attribute->real);
        else if (attribute->type == ATTRIBUTE_STRING && attribute != category)
            json_string(json, key, profile_text(profile, attribute->string));
    }
    json_end_object(json);
}

static void write_span(struct exporter *exporter, const struct fact *span)
{
    begin_event_on(exporter, span->duration ? "X" : "i", span->name, span->track, span->time);
    if (span->duration)
        write_time(&exporter->json, "dur", span->duration);
    else
        json_string(&exporter->json, "s", "t");
    write_attributes(&exporter->json, exporter->profile, span->attributes);
    json_end_object(&exporter->json);
    exporter->has_spans.items[span->track] |= span->duration > 0;
}

static void write_link(struct exporter *exporter, const struct fact *link)
{
    struct json *json = &exporter->json;
    int64_t id = (int64_t)exporter->event_count + 1;
    for (int arrival = 0; arrival <= 1; arrival++) {
        begin_event_on(exporter, arrival ? "f" : "s", link->name,
                       arrival ? link->peer_track : link->track,
                       link->time + (arrival ? link->duration : 0));
        json_string(json, "cat", "link");
        json_integer(json, "id", id);
        if (arrival)
            json_string(json, "bp", "e");
        json_end_object(json);
    }
}

// A counter belongs to a process, so that of a thread or a device has the track in its name.
static void write_counters(struct exporter *exporter, const struct fact *fact)
{
    struct profile *profile = exporter->profile;
    struct json *json = &exporter->json;
    for (uint32_t i = 0; i < fact->weight_count; i++) {
        const struct metric *metric = &profile->metrics.items[fact->weights[i].metric];
        begin_event_on(exporter, "C", metric->name, fact->track, fact->time);
        json_string(json, "cat", "");
        if (fact->track != export_process_of(profile, fact->track))
            json_integer(json, "id", exporter->numbers[fact->track]);
        buffer_add_string(&json->output->text, ",\"args\":{\"value\":");
        export_add_fixed(&json->output->text, fact->weights[i].value, metric->decimals);
        buffer_add_byte(&json->output->text, '}');
        json_end_object(json);
    }
}

static struct error *write_facts(struct exporter *exporter, const struct selection *selection)
{
    uint32_t kinds = SCAN(FACT_SPAN) | SCAN(FACT_LINK) | SCAN(FACT_COUNTER);
    OWNED(selected) *facts = selected_create(exporter->profile, selection, kinds, true);
    for (const struct fact *fact; (fact = selected_next(facts));) {
        if (fact->kind == FACT_SPAN)
            write_span(exporter, fact);
        else if (fact->kind == FACT_LINK)
            write_link(exporter, fact);
        else
            write_counters(exporter, fact);
    }
    return selected_outcome(facts);
}

// One thread's flame chart. Its events are many and alike, so they are put together from pieces.
struct chart {
    struct exporter *exporter;
    char *place; // its `pid` and `tid`, as JSON
    node_id open;
    uint64_t now;
    VECTOR(node_id) path;
    VECTOR(bool) is_open;        // by node
    VECTOR(char *) quoted_names; // by function
};

static void chart_deinit(struct chart *chart)
{
    free(chart->place);
    vector_deinit(&chart->path);
    vector_deinit(&chart->is_open);
    FOR_EACH (name, &chart->quoted_names)
        free(*name);
    vector_deinit(&chart->quoted_names);
}

static char *quote(const char *name)
{
    CLEANUP(buffer_deinit) struct buffer text = {0};
    text_escape(&text, name, strlen(name), TEXT_UNICODE);
    yajl_gen generator = yajl_gen_alloc(NULL);
    yajl_gen_string(generator, (const uint8_t *)buffer_string(&text), text.count);
    const uint8_t *quoted;
    size_t length;
    yajl_gen_get_buf(generator, &quoted, &length);
    char *copy = string_copy((const char *)quoted);
    yajl_gen_free(generator);
    return copy;
}

static const char *quoted_name(struct chart *chart, function_id function)
{
    char **quoted = &chart->quoted_names.items[function];
    if (!*quoted)
        *quoted = quote(function_name(chart->exporter->profile, function));
    return *quoted;
}

static void write_half(struct chart *chart, node_id node, bool begins)
{
    struct output *output = chart->exporter->json.output;
    struct buffer *text = &output->text;
    buffer_add_string(text, begins ? ",\n{\"ph\":\"B\",\"name\":" : ",\n{\"ph\":\"E\",\"name\":");
    buffer_add_string(
        text, quoted_name(chart, chart->exporter->timeline.tree.nodes.items[node].place.function));
    buffer_add_string(text, chart->place);
    export_add_fixed(text, (int64_t)chart->now, CHROME_TIME_DECIMALS);
    buffer_add_byte(text, '}');
    output_drain(output);
    chart->is_open.items[node] = begins;
}

static void move_to(struct chart *chart, node_id node)
{
    const struct call_node *nodes = chart->exporter->timeline.tree.nodes.items;
    node_id shared = node;
    for (; shared && !chart->is_open.items[shared]; shared = nodes[shared].place.parent)
        vector_push(&chart->path, shared);
    for (; chart->open != shared; chart->open = nodes[chart->open].place.parent)
        write_half(chart, chart->open, false);
    while (chart->path.count)
        write_half(chart, chart->path.items[--chart->path.count], true);
    chart->open = node;
}

// The row's name comes first, so that YAJL has begun the list before any piece is added to it.
static void begin_chart(struct chart *chart, track_id track)
{
    struct exporter *exporter = chart->exporter;
    const char *name = track_name(exporter->profile, track);
    uint32_t pid = pid_of(exporter, track), tid = exporter->numbers[track];
    bool apart = exporter->has_spans.items[track];
    AUTO_FREE char *row_name = string_format("%s%s", *name ? name : export_title(exporter->profile),
                                             apart ? " (samples)" : "");
    tid += apart ? CHART_TID_OFFSET : 0;
    introduce(exporter, export_process_of(exporter->profile, track));
    write_name(exporter, "thread_name", pid, tid, row_name);
    free(chart->place);
    chart->place = string_format(",\"cat\":\"sample\",\"pid\":%u,\"tid\":%u,\"ts\":", pid, tid);
    chart->now = 0;
}

// A sample follows on from the one before, unless there is room for another between them.
static void write_charts(struct exporter *exporter, const struct metric *metric)
{
    const struct timeline *timeline = &exporter->timeline;
    CLEANUP(chart_deinit) struct chart chart = {exporter};
    vector_extend(&chart.is_open, timeline->tree.nodes.count);
    vector_extend(&chart.quoted_names, exporter->profile->functions.count);
    uint64_t interval = metric->unit == UNIT_NANOSECONDS ? 0 : timeline_interval(timeline);
    double scale = (metric->unit == UNIT_NANOSECONDS ? 1 : MICROSECOND) / exp10(metric->decimals);
    for (track_id track = 0; track < timeline->of_track.count; track++) {
        const struct steps *steps = &timeline->of_track.items[track];
        if (steps->count)
            begin_chart(&chart, track);
        FOR_EACH (step, steps) {
            uint64_t length = interval ?: (uint64_t)fmin((double)step->weight * scale, 0x1p62);
            if (!chart.open || step->time >= chart.now + length) {
                move_to(&chart, 0);
                chart.now = step->time;
            }
            move_to(&chart, step->node);
            chart.now += length;
        }
        move_to(&chart, 0);
    }
}

struct error *chrome_export(struct profile *profile, const struct selection *selection,
                            struct output *output)
{
    CLEANUP(exporter_deinit)
    struct exporter exporter = {profile, .numbers = export_track_numbers(profile)};
    TRY(timeline_read(&exporter.timeline, profile, selection,
                      profile_label(profile, 0, CHROME_OWN_TIME_KEY, CHROME_OWN_TIME_VALUE)));
    timeline_arrange(&exporter.timeline, profile, (struct call_tree_options){0});
    vector_extend(&exporter.has_spans, profile->tracks.count);
    vector_extend(&exporter.is_named, profile->tracks.count);

    struct json *json = &exporter.json;
    json_init(json, output);
    json_begin_object(json, NULL);
    json_begin_array(json, "traceEvents");
    TRY(write_facts(&exporter, selection));
    write_charts(&exporter, &profile->metrics.items[selection->metric]);
    json_end_array(json);
    json_end_object(json);
    json_end_line(json);
    return exporter.event_count ? NULL : export_no_weight(profile, selection->metric);
}
