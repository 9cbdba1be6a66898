#include <inttypes.h>

#include "formats/chrome_trace.h"
#include "formats/lines.h"
#include "formats/threads.h"

#define MAX_ARGUMENTS 64 // of one event; later ones are left out

// The members of an event that mean something here.
struct members {
    const struct json_value *phase, *name, *category, *time, *duration, *process, *thread, *id,
        *arguments, *frame, *bind_id;
};

struct importer {
    struct profile *profile;
    struct threads threads;
    struct chrome_range range;
    struct chrome_spans spans;
    struct chrome_samples samples;
    struct chrome_counters counters;
    struct string_table series;
    struct buffer scratch;
    uint32_t event_count, rejected, first_rejected;
};

static void importer_deinit(struct importer *importer)
{
    threads_deinit(&importer->threads);
    chrome_spans_deinit(&importer->spans);
    chrome_samples_deinit(&importer->samples);
    chrome_counters_deinit(&importer->counters);
    string_table_deinit(&importer->series);
    buffer_deinit(&importer->scratch);
}

static struct members find_members(const struct json_value *event)
{
    const struct json_value *none = &json_absent;
    struct members members = {none, none, none, none, none, none, none, none, none, none, none};
    JSON_FOR_EACH (member, event) {
        struct slice key = member->key;
        *(slice_is(key, "ph")        ? &members.phase
          : slice_is(key, "name")    ? &members.name
          : slice_is(key, "cat")     ? &members.category
          : slice_is(key, "ts")      ? &members.time
          : slice_is(key, "dur")     ? &members.duration
          : slice_is(key, "pid")     ? &members.process
          : slice_is(key, "tid")     ? &members.thread
          : slice_is(key, "id")      ? &members.id
          : slice_is(key, "id2")     ? &members.id
          : slice_is(key, "args")    ? &members.arguments
          : slice_is(key, "sf")      ? &members.frame
          : slice_is(key, "bind_id") ? &members.bind_id
                                     : &none) = member;
    }
    return members;
}

static const char *text_of(struct profile *profile, struct slice text)
{
    return profile_text(profile, line_string(profile, text));
}

static struct thread_key key_of(struct profile *profile, const struct json_value *id)
{
    uint64_t number;
    if (slice_to_number(id->text, 10, &number) && number <= UINT32_MAX)
        return (struct thread_key){.number = number};
    return (struct thread_key){.word = line_string(profile, id->text)};
}

static track_id track_of(struct importer *importer, const struct members *members,
                         enum track_kind kind)
{
    struct profile *profile = importer->profile;
    struct thread_key process = key_of(profile, members->process);
    if (kind == TRACK_PROCESS)
        return threads_track(&importer->threads, profile, 0, TRACK_PROCESS, process);
    return threads_thread(&importer->threads, profile, process, key_of(profile, members->thread));
}

static attribute_id add_argument(struct profile *profile, attribute_id list,
                                 const struct json_value *argument)
{
    const char *key = text_of(profile, argument->key);
    struct slice digits = argument->text;
    bool negative = slice_take(&digits, "-");
    uint64_t size;
    if (argument->type != JSON_NUMBER)
        return profile_label(profile, list, key, text_of(profile, argument->text));
    if (slice_to_number(digits, 10, &size) && size <= INT64_MAX)
        return profile_integer(profile, list, key, negative ? -(int64_t)size : (int64_t)size);
    return profile_real(profile, list, key, json_double(argument));
}

// Scalars only, from any depth: Chrome wraps its own in an object called `data`.
static attribute_id attributes_of(struct profile *profile, const struct members *members)
{
    attribute_id list = 0;
    if (!slice_is_empty(members->category->text))
        list = profile_label(profile, 0, CHROME_CATEGORY_KEY,
                             text_of(profile, members->category->text));
    size_t count = 0;
    for (size_t i = 1; i < members->arguments->size && count < MAX_ARGUMENTS;) {
        const struct json_value *argument = &members->arguments[i];
        i += argument->type == JSON_ARRAY ? argument->size : 1;
        if (argument->type != JSON_NULL && argument->type < JSON_ARRAY) {
            list = add_argument(profile, list, argument);
            count++;
        }
    }
    return list;
}

// A number for the ID within its scope.
static uint32_t series_of(struct importer *importer, const struct json_value *id,
                          const struct json_value *category, track_id process, string_id name)
{
    if (id->size > 1 && slice_is((++id)->key, "global"))
        process = 0;
    struct buffer *key = &importer->scratch;
    key->count = 0;
    buffer_add(key, (const uint32_t[]){process, name, slice_length(id->text)},
               3 * sizeof(uint32_t));
    buffer_add(key, id->text.start, slice_length(id->text));
    buffer_add(key, category->text.start, slice_length(category->text));
    return string_table_intern(&importer->series, (const char *)key->items, key->count);
}

// Clang ends with a made-up span for each kind, as long as all real ones of that kind together.
static bool is_clang_total(const struct members *members)
{
    return slice_starts_with(members->name->text, "Total ") &&
           json_member(members->arguments, "avg ms") != &json_absent;
}

static void add_bound_flows(struct importer *importer, const struct json_value *item,
                            const struct members *members, struct chrome_event event)
{
    bool arrives = slice_is(json_member(item, "flow_in")->text, "true");
    bool leaves = slice_is(json_member(item, "flow_out")->text, "true");
    event.phase = (char)(!arrives ? 's' : leaves ? 't' : 'f');
    event.series = series_of(importer, members->bind_id, &json_absent, 0, 0);
    if (arrives || leaves)
        vector_push(&importer->spans.flows, event);
}

static void add_on_thread(struct importer *importer, const struct json_value *item,
                          const struct members *members, struct chrome_event event)
{
    event.track = track_of(importer, members, TRACK_THREAD);
    event.attributes = attributes_of(importer->profile, members);
    event.series = event.track;
    struct chrome_events *events =
        event.phase == 'B' || event.phase == 'E' ? &importer->spans.halves : &importer->spans.whole;
    vector_push(events, event);
    if (members->bind_id != &json_absent)
        add_bound_flows(importer, item, members, event);
}

static void add_asynchronous(struct importer *importer, const struct members *members,
                             struct chrome_event event)
{
    event.track = track_of(importer, members, TRACK_PROCESS);
    event.attributes = attributes_of(importer->profile, members);
    event.series = ~series_of(importer, members->id, members->category, event.track, event.name);
    vector_push(&importer->spans.halves, event);
}

static void add_flow(struct importer *importer, const struct members *members,
                     struct chrome_event event)
{
    event.track = track_of(importer, members, TRACK_THREAD);
    event.series = series_of(importer, members->id, members->category, 0, 0);
    vector_push(&importer->spans.flows, event);
}

static struct error *add_counter(struct importer *importer, const struct members *members,
                                 struct chrome_event event)
{
    event.track = track_of(importer, members, TRACK_PROCESS);
    return chrome_counters_add(&importer->counters, importer->profile, &event, members->id->text,
                               members->arguments);
}

static void add_sample(struct importer *importer, const struct json_value *item,
                       const struct members *members, struct chrome_event event)
{
    event.track = track_of(importer, members, TRACK_THREAD);
    int64_t weight = 1;
    json_fixed(json_member(item, "weight"), 0, &weight);
    if (members->frame != &json_absent) {
        chrome_samples_add(&importer->samples, &event, members->frame, weight);
    } else if (slice_starts_with(members->name->text, "Profile")) {
        event.series = series_of(importer, members->id, &json_absent, 0, 0);
        chrome_samples_add_v8(&importer->samples, importer->profile, &event,
                              json_member(members->arguments, "data"));
    }
}

static void read_metadata(struct importer *importer, const struct members *members)
{
    bool is_thread = slice_is(members->name->text, "thread_name");
    if (is_thread || slice_is(members->name->text, "process_name"))
        profile_name_track(
            importer->profile,
            track_of(importer, members, is_thread ? TRACK_THREAD : TRACK_PROCESS),
            line_string(importer->profile, json_member(members->arguments, "name")->text));
}

// The older and rarer phases become those that mean the same.
static char phase_of(const struct members *members)
{
    char phase = slice_length(members->phase->text) == 1 ? *members->phase->text.start : '\0';
    switch (phase) {
    case 'I':
    case 'R':
    case 'n':
        return 'i';
    case 'S':
        return 'b';
    case 'F':
        return 'e';
    case 'X':
        return members->duration == &json_absent ? 'B' : 'X'; // it had not ended
    default:
        return phase;
    }
}

static bool read_times(const struct members *members, struct chrome_event *event)
{
    int64_t duration = 0;
    if (!json_fixed(members->time, CHROME_TIME_DECIMALS, &event->time) ||
        (event->phase == 'X' && !json_fixed(members->duration, CHROME_TIME_DECIMALS, &duration)))
        return false;
    event->end = event->time + MAX(duration, 0);
    return true;
}

static struct error *read_event(struct importer *importer, const struct json_value *item,
                                bool is_sample)
{
    struct members members = find_members(item);
    struct chrome_event event = {.order = ++importer->event_count};
    event.phase = (char)(is_sample ? 'P' : phase_of(&members));
    if (event.phase == 'M') {
        read_metadata(importer, &members);
        return NULL;
    }
    if (!event.phase || !read_times(&members, &event)) {
        bool is_filler = item->type == JSON_OBJECT && item->size == 1;
        if (!is_filler && !importer->rejected++)
            importer->first_rejected = event.order;
        return NULL;
    }
    if (is_clang_total(&members))
        return NULL;
    importer->range.origin = MIN(importer->range.origin, event.time);
    importer->range.end = MAX(importer->range.end, event.end);
    event.name = line_string(importer->profile, members.name->text);
    if (strchr("XBEi", event.phase))
        add_on_thread(importer, item, &members, event);
    else if (strchr("be", event.phase))
        add_asynchronous(importer, &members, event);
    else if (strchr("stf", event.phase))
        add_flow(importer, &members, event);
    else if (event.phase == 'P')
        add_sample(importer, item, &members, event);
    else if (event.phase == 'C')
        return add_counter(importer, &members, event);
    return NULL;
}

static struct error *read_item(void *context, struct slice section, const struct json_value *item)
{
    struct importer *importer = context;
    if (slice_is(section, "traceEvents") || slice_is_empty(section))
        return read_event(importer, item, false);
    if (slice_is(section, "samples"))
        return read_event(importer, item, true);
    if (slice_is(section, "stackFrames"))
        chrome_samples_add_frame(&importer->samples, importer->profile, item);
    return NULL;
}

struct error *chrome_import(struct profile *profile, struct bytes input,
                            const struct import_options *options)
{
    CLEANUP(importer_deinit) struct importer importer = {profile, .range.end = INT64_MIN};
    bool cut_short;
    TRY(json_items_read(chrome_json_text(input), read_item, &importer, &cut_short));
    if (importer.range.end == INT64_MIN)
        return error_create("it has no trace event with a phase (`ph`) and a time (`ts`)");
    if (cut_short)
        profile_add_note(profile, "the file is cut short; its whole events are shown", NULL);
    if (importer.rejected) {
        AUTO_FREE char *note =
            string_format("events left out for lack of a valid `ph`, `ts` or `dur`: %" PRIu32
                          "; the first is number %" PRIu32,
                          importer.rejected, importer.first_rejected);
        profile_add_note(profile, note, NULL);
    }
    FOR_EACH (sample, &importer.samples.samples)
        importer.range.origin = MIN(importer.range.origin, sample->time);
    TRY(chrome_spans_finish(&importer.spans, profile, importer.range));
    TRY(chrome_samples_finish(&importer.samples, profile, importer.range));
    chrome_counters_finish(&importer.counters, profile, importer.range);
    return NULL;
}
