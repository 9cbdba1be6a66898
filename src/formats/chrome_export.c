#include "analyse/names.h"
#include "base/json.h"
#include "formats/chrome_chart.h"
#include "formats/chrome_trace.h"
#include "formats/exporting.h"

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

static bool is_asynchronous(const struct profile *profile, const struct fact *span)
{
    const struct track *track = &profile->tracks.items[span->track];
    return track->kind == TRACK_STREAM &&
           strcmp(profile_text(profile, track->name), CHROME_ASYNC_LANE) == 0;
}

static void write_asynchronous(struct exporter *exporter, const struct fact *span)
{
    track_id process = export_process_of(exporter->profile, span->track);
    int64_t id = (int64_t)exporter->event_count + 1;
    for (int end = 0; end <= 1; end++) {
        begin_event_on(exporter, end ? "e" : "b", span->name, process,
                       span->time + (end ? span->duration : 0));
        json_integer(&exporter->json, "id", id);
        write_attributes(&exporter->json, exporter->profile, span->attributes);
        json_end_object(&exporter->json);
    }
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
        if (fact->kind == FACT_SPAN && is_asynchronous(exporter->profile, fact))
            write_asynchronous(exporter, fact);
        else if (fact->kind == FACT_SPAN)
            write_span(exporter, fact);
        else if (fact->kind == FACT_LINK)
            write_link(exporter, fact);
        else
            write_counters(exporter, fact);
    }
    return selected_outcome(facts);
}

// A thread's spans and its flame chart do not nest, so then the chart gets a row of its own.
static void write_charts(struct exporter *exporter, metric_id metric)
{
    const struct profile *profile = exporter->profile;
    CLEANUP(chrome_chart_deinit) struct chrome_chart chart = {0};
    chrome_chart_init(&chart, profile, &exporter->timeline, metric);
    for (track_id track = 0; track < exporter->timeline.of_track.count; track++) {
        const struct steps *steps = &exporter->timeline.of_track.items[track];
        if (!steps->count)
            continue;
        bool apart = exporter->has_spans.items[track];
        uint32_t pid = pid_of(exporter, track);
        uint32_t tid = exporter->numbers[track] + (apart ? CHART_TID_OFFSET : 0);
        const char *name = track_name(profile, track);
        AUTO_FREE char *row_name =
            string_format("%s%s", *name ? name : export_title(profile), apart ? " (samples)" : "");
        introduce(exporter, export_process_of(profile, track));
        write_name(exporter, "thread_name", pid, tid, row_name);
        chrome_chart_write(&chart, steps, pid, tid, exporter->json.output);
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
    write_charts(&exporter, selection->metric);
    json_end_array(json);
    json_end_object(json);
    json_end_line(json);
    return exporter.event_count ? NULL : export_no_weight(profile, selection->metric);
}
