#include "formats/chrome_trace.h"
#include "formats/function_flags.h"
#include "formats/lines.h"

#define TIME_LIMIT (INT64_C(1) << 62)

void chrome_samples_deinit(struct chrome_samples *samples)
{
    string_table_deinit(&samples->node_ids);
    vector_deinit(&samples->nodes);
    vector_deinit(&samples->samples);
    table_deinit(&samples->v8_profiles);
    buffer_deinit(&samples->scratch);
}

// A node may be mentioned before it is defined. `scope` is 0 for the trace's own `stackFrames`.
static uint32_t node_of(struct chrome_samples *samples, uint32_t scope, struct slice id)
{
    struct buffer *key = &samples->scratch;
    key->count = 0;
    buffer_add(key, &scope, sizeof scope);
    buffer_add(key, id.start, slice_length(id));
    uint32_t node = string_table_intern(&samples->node_ids, (const char *)key->items, key->count);
    vector_extend(&samples->nodes, node + 1);
    return node;
}

static void define_node(struct chrome_samples *samples, uint32_t scope, struct slice id,
                        const struct json_value *parent, frame_id frame)
{
    uint32_t node = node_of(samples, scope, id);
    uint32_t above = parent->type == JSON_NULL ? 0 : node_of(samples, scope, parent->text) + 1;
    samples->nodes.items[node] = (struct chrome_node){above, frame, .is_defined = true};
}

void chrome_samples_add_frame(struct chrome_samples *samples, struct profile *profile,
                              const struct json_value *frame)
{
    struct slice name = json_member(frame, "name")->text;
    name = slice_is_empty(name) ? slice_of("[unknown]") : name;
    struct function function = {line_string(profile, name), .flags = function_flags_of_name(name)};
    define_node(samples, 0, frame->key, json_member(frame, "parent"),
                profile_plain_frame(profile, function));
}

void chrome_samples_add(struct chrome_samples *samples, const struct chrome_event *event,
                        const struct json_value *frame, int64_t weight)
{
    vector_push(&samples->samples,
                {event->time, weight, event->track, node_of(samples, 0, frame->text)});
}

static frame_id v8_frame(struct profile *profile, const struct json_value *call)
{
    struct slice name = json_member(call, "functionName")->text;
    if (slice_is(name, "(root)"))
        return 0;
    int64_t line = -1; // counted from 0
    json_fixed(json_member(call, "lineNumber"), 0, &line);
    struct function function = {
        line_string(profile, slice_is_empty(name) ? slice_of("(anonymous)") : name),
        .file = line_string(profile, json_member(call, "url")->text),
    };
    struct site site = {0, profile_function(profile, function), function.file, MAX(line + 1, 0)};
    return profile_frame(profile, (struct frame){.site = profile_site(profile, site)});
}

// The chunks come from the sampler's thread; the first event is on the thread that it samples.
void chrome_samples_add_v8(struct chrome_samples *samples, struct profile *profile,
                           const struct chrome_event *event, const struct json_value *data)
{
    track_id process = profile->tracks.items[event->track].parent;
    uint32_t row =
        table_intern_by(&samples->v8_profiles, key,
                        {{process, event->series}, event->track, event->time, event->time});
    struct v8_profile *v8 = &samples->v8_profiles.items[row];
    if (json_fixed(json_member(data, "startTime"), CHROME_TIME_DECIMALS, &v8->time)) {
        v8->track = event->track;
        v8->start = v8->time;
    }

    const struct json_value *chunk = json_member(data, "cpuProfile");
    const struct json_value *nodes = json_member(chunk, "nodes");
    JSON_FOR_EACH (node, nodes)
        define_node(samples, row + 1, json_member(node, "id")->text, json_member(node, "parent"),
                    v8_frame(profile, json_member(node, "callFrame")));

    const struct json_value *ids = json_member(chunk, "samples");
    const struct json_value *deltas = json_member(data, "timeDeltas");
    for (uint32_t i = 1; i < ids->size; i++) {
        int64_t delta;
        if (i < deltas->size && json_fixed(&deltas[i], CHROME_TIME_DECIMALS, &delta) &&
            llabs(v8->time + delta) < TIME_LIMIT)
            v8->time += delta;
        vector_push(&samples->samples,
                    {v8->time, 1, v8->track, node_of(samples, row + 1, ids[i].text), row + 1});
        v8->sample_count++;
    }
}

struct path {
    VECTOR_FIELDS(struct chrome_node *);
};

// A frame that the file never defines may have had callers.
static struct error *resolve(struct chrome_samples *samples, struct profile *profile,
                             uint32_t start, struct path *path)
{
    struct chrome_node *nodes = samples->nodes.items;
    uint32_t above = start + 1;
    for (; above && !nodes[above - 1].is_resolved; above = nodes[above - 1].parent) {
        if (path->count == samples->nodes.count)
            return error_create("a stack frame is its own caller");
        vector_push(path, &nodes[above - 1]);
    }
    struct chrome_node caller = above ? nodes[above - 1] : (struct chrome_node){0};
    while (path->count) {
        struct chrome_node *node = path->items[--path->count];
        frame_id frame = node->is_defined ? node->frame : profile_marker(profile, MARKER_TRUNCATED);
        if (caller.depth == PROFILE_MAX_STACK_DEPTH)
            return error_create("a stack is deeper than the limit of %d frames",
                                PROFILE_MAX_STACK_DEPTH);
        node->stack = frame ? profile_stack(profile, caller.stack, frame) : caller.stack;
        node->depth = caller.depth + 1;
        node->is_resolved = true;
        caller = *node;
    }
    return NULL;
}

// Two of V8's profilers may watch one thread at once. The one that saw less would only count the
// same time again.
static void mark_repeats(struct chrome_samples *samples, const struct profile *profile)
{
    AUTO_FREE struct v8_profile **latest = NEW_ARRAY(struct v8_profile *, profile->tracks.count);
    FOR_EACH (v8, &samples->v8_profiles) {
        struct v8_profile *other = latest[v8->track];
        if (other && other->start < v8->time && v8->start < other->time)
            (other->sample_count < v8->sample_count ? other : v8)->is_repeat = true;
        if (!v8->is_repeat)
            latest[v8->track] = v8;
    }
}

struct error *chrome_samples_finish(struct chrome_samples *samples, struct profile *profile,
                                    struct chrome_range range)
{
    if (!samples->samples.count)
        return NULL;
    metric_id metric = profile_metric(profile, "samples");
    profile_set_text(profile, PROPERTY_DEFAULT_METRIC, "samples");
    mark_repeats(samples, profile);
    AUTO_FREE struct path path = {0};
    FOR_EACH (sample, &samples->samples) {
        if (sample->v8_profile && samples->v8_profiles.items[sample->v8_profile - 1].is_repeat)
            continue;
        TRY(resolve(samples, profile, sample->node, &path));
        profile_add(profile, &(struct fact){FACT_SAMPLE, sample->track, sample->time - range.origin,
                                            .stack = samples->nodes.items[sample->node].stack,
                                            .weights = &(struct weight){metric, sample->weight},
                                            .weight_count = 1});
    }
    return NULL;
}
