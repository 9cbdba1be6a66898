#include "base/heap.h"
#include "formats/chrome_trace.h"
#include "formats/function_flags.h"

void chrome_spans_deinit(struct chrome_spans *spans)
{
    vector_deinit(&spans->whole);
    vector_deinit(&spans->halves);
    vector_deinit(&spans->flows);
}

static int compare_in_series(const void *left, const void *right)
{
    const struct chrome_event *a = left, *b = right;
    return COMPARE(a->series, b->series) ?: COMPARE(a->time, b->time) ?: COMPARE(a->order, b->order);
}

// The enclosing span comes first.
static int compare_on_track(const void *left, const void *right)
{
    const struct chrome_event *a = left, *b = right;
    return COMPARE(a->track, b->track) ?: COMPARE(a->time, b->time) ?: COMPARE(b->end, a->end) ?: COMPARE(a->order, b->order);
}

static void sort_events(struct chrome_events *events, int (*compare)(const void *, const void *))
{
    for (size_t i = 1; i < events->count; i++) {
        if (compare(&events->items[i - 1], &events->items[i]) > 0) {
            vector_sort(events, compare);
            return;
        }
    }
}

static bool encloses(const struct chrome_event *outer, const struct chrome_event *inner)
{
    return outer->track == inner->track && outer->time <= inner->time && inner->end <= outer->end;
}

// Of two spans with the same times, the outer one is the later in a file that lists spans as
// they end.
static void order_outer_first(struct chrome_events *whole)
{
    int64_t votes = 0;
    for (size_t i = 1; i < whole->count; i++)
        votes += encloses(&whole->items[i], &whole->items[i - 1]) -
                 encloses(&whole->items[i - 1], &whole->items[i]);
    if (votes > 0)
        FOR_EACH (span, whole)
            span->order = ~span->order;
}

static attribute_id join_attributes(struct profile *profile, attribute_id list, attribute_id more)
{
    for (; more; more = profile->attributes.items[more].next) {
        struct attribute attribute = profile->attributes.items[more];
        attribute.next = list;
        if (!profile_find_attribute(profile, list, profile_text(profile, attribute.key)))
            list = table_intern(&profile->attributes, attribute);
    }
    return list;
}

// What never ends lasts as long as the trace.
static void pair_halves(struct chrome_spans *spans, struct profile *profile, int64_t trace_end)
{
    sort_events(&spans->halves, compare_in_series);
    AUTO_VECTOR(size_t) open = {0};
    size_t unopened = 0;
    FOR_EACH (half, &spans->halves) {
        if (open.count && spans->whole.items[*vector_last(&open)].series != half->series)
            open.count = 0;
        if (half->phase == 'B' || half->phase == 'b') {
            vector_push(&open, spans->whole.count);
            vector_push(&spans->whole, *half);
            vector_last(&spans->whole)->end = trace_end;
        } else if (open.count) {
            struct chrome_event *span = &spans->whole.items[open.items[--open.count]];
            span->end = half->time;
            span->attributes = join_attributes(profile, span->attributes, half->attributes);
        } else {
            unopened++;
        }
    }
    vector_deinit(&spans->halves);
    if (unopened) {
        AUTO_FREE char *note =
            string_format("spans left out because only their end is in the trace: %zu", unopened);
        profile_add_note(profile, note, NULL);
    }
}

// The lanes of one process, on which its asynchronous spans lie side by side.
struct lane {
    track_id track;
    int64_t busy_until;
};

struct lanes {
    VECTOR_FIELDS(struct lane); // a heap, with the one that is free soonest first
};

static bool is_free_sooner(struct lane a, struct lane b)
{
    return a.busy_until < b.busy_until;
}

DEFINE_HEAP(lanes, struct lane, is_free_sooner)

static track_id take_lane(struct lanes *lanes, struct profile *profile,
                          const struct chrome_event *span)
{
    if (!lanes->count || lanes->items[0].busy_until > span->time) {
        string_id name = profile_string(profile, CHROME_ASYNC_LANE);
        track_id added = profile_add_track(
            profile, (struct track){span->track, TRACK_STREAM, lanes->count + 1, name});
        vector_push(lanes, {added, INT64_MIN});
        lanes_raise_last(lanes->items, lanes->count);
    }
    track_id track = lanes->items[0].track;
    lanes->items[0].busy_until = span->end;
    lanes_sink_first(lanes->items, lanes->count);
    return track;
}

struct open_span {
    stack_id stack;
    int64_t end;
};

// Walks the spans of one thread in time order, and gives each moment to the innermost.
struct nesting {
    struct profile *profile;
    int64_t origin, now;
    struct fact sample;
    struct weight weight;
    VECTOR(struct open_span) open;
    VECTOR(frame_id) frame_of_name;
};

static void nesting_deinit(struct nesting *nesting)
{
    vector_deinit(&nesting->open);
    vector_deinit(&nesting->frame_of_name);
}

static void advance(struct nesting *nesting, int64_t until)
{
    for (; nesting->open.count; nesting->open.count--) {
        const struct open_span *span = vector_last(&nesting->open);
        int64_t end = MIN(span->end, until);
        if (end > nesting->now) {
            nesting->sample.time = (uint64_t)nesting->now - nesting->origin;
            nesting->sample.duration = (uint64_t)end - nesting->now;
            nesting->sample.stack = span->stack;
            nesting->weight.value = (int64_t)nesting->sample.duration;
            profile_add(nesting->profile, &nesting->sample);
            nesting->now = end;
        }
        if (span->end > until)
            break;
    }
    nesting->now = until;
}

static frame_id frame_named(struct nesting *nesting, string_id name)
{
    struct profile *profile = nesting->profile;
    vector_extend(&nesting->frame_of_name, name + 1);
    frame_id *frame = &nesting->frame_of_name.items[name];
    if (!*frame) {
        struct function function = {name ?: profile_string(profile, "[unknown]")};
        function.flags = function_flags_of(profile, function.name);
        *frame = profile_plain_frame(profile, function);
    }
    return *frame;
}

static struct error *enter(struct nesting *nesting, const struct chrome_event *span)
{
    struct profile *profile = nesting->profile;
    if (!nesting->weight.metric) {
        nesting->weight.metric = profile_metric(profile, "time");
        nesting->sample.attributes =
            profile_label(profile, 0, CHROME_OWN_TIME_KEY, CHROME_OWN_TIME_VALUE);
        profile_set_text(profile, PROPERTY_DEFAULT_METRIC, "time");
    }
    if (nesting->open.count == PROFILE_MAX_STACK_DEPTH)
        return error_create("spans nest deeper than the limit of %d", PROFILE_MAX_STACK_DEPTH);
    stack_id caller = nesting->open.count ? vector_last(&nesting->open)->stack : 0;
    vector_push(&nesting->open,
                {profile_stack(profile, caller, frame_named(nesting, span->name)), span->end});
    return NULL;
}

static struct error *add_spans(const struct chrome_events *whole, struct profile *profile,
                               int64_t origin)
{
    CLEANUP(nesting_deinit) struct nesting nesting = {profile, origin};
    nesting.sample = (struct fact){FACT_SAMPLE, .weights = &nesting.weight, .weight_count = 1};
    AUTO_FREE struct lanes lanes = {0};
    FOR_EACH (span, whole) {
        if (span->track != nesting.sample.track) {
            advance(&nesting, INT64_MAX);
            nesting.sample.track = span->track;
            lanes.count = 0;
        }
        struct fact fact = {FACT_SPAN,
                            span->track,
                            (uint64_t)span->time - origin,
                            (uint64_t)span->end - span->time,
                            .name = span->name,
                            .attributes = span->attributes};
        if (span->phase == 'b') {
            fact.track = take_lane(&lanes, profile, span);
        } else if (fact.duration) {
            advance(&nesting, span->time);
            TRY(enter(&nesting, span));
        }
        profile_add(profile, &fact);
    }
    advance(&nesting, INT64_MAX);
    return NULL;
}

static void add_links(struct chrome_events *flows, struct profile *profile, int64_t origin)
{
    sort_events(flows, compare_in_series);
    for (size_t i = 1; i < flows->count; i++) {
        const struct chrome_event *from = &flows->items[i - 1], *to = &flows->items[i];
        if (from->series == to->series && from->phase != 'f' && to->phase != 's')
            profile_add(profile,
                        &(struct fact){FACT_LINK, from->track, (uint64_t)from->time - origin,
                                       (uint64_t)to->time - from->time, .name = from->name,
                                       .peer_track = to->track});
    }
}

struct error *chrome_spans_finish(struct chrome_spans *spans, struct profile *profile,
                                  struct chrome_range range)
{
    order_outer_first(&spans->whole);
    pair_halves(spans, profile, range.end);
    sort_events(&spans->whole, compare_on_track);
    TRY(add_spans(&spans->whole, profile, range.origin));
    add_links(&spans->flows, profile, range.origin);
    return NULL;
}
