// speedscope's JSON: a table of frames, and for each thread its stacks in time order.
#include "analyse/names.h"
#include "formats/format.h"
#include "formats/json_column.h"
#include "formats/timeline.h"

struct exporter {
    const struct profile *profile;
    const struct metric *metric;
    struct timeline timeline;
    struct json json;
    TABLE(function_id) frames;
    VECTOR(uint32_t) frame_of_node;
    // The stack that was written last: its nodes, and where the text of each ends.
    struct buffer stack_text;
    VECTOR(struct written_call {
        node_id node;
        uint32_t end;
    }) stack;
    VECTOR(uint32_t) depth_of_node;
};

static void exporter_deinit(struct exporter *exporter)
{
    timeline_deinit(&exporter->timeline);
    json_deinit(&exporter->json);
    table_deinit(&exporter->frames);
    vector_deinit(&exporter->frame_of_node);
    buffer_deinit(&exporter->stack_text);
    vector_deinit(&exporter->stack);
    vector_deinit(&exporter->depth_of_node);
}

static void write_frames(struct exporter *exporter)
{
    const struct profile *profile = exporter->profile;
    const struct call_tree *tree = &exporter->timeline.tree;
    vector_extend(&exporter->frame_of_node, tree->nodes.count);
    vector_extend(&exporter->depth_of_node, tree->nodes.count);
    for (node_id node = 1; node < tree->nodes.count; node++) {
        struct call_place place = tree->nodes.items[node].place;
        exporter->frame_of_node.items[node] = table_intern(&exporter->frames, place.function);
        exporter->depth_of_node.items[node] = exporter->depth_of_node.items[place.parent] + 1;
    }
    struct json *json = &exporter->json;
    json_begin_object(json, "shared");
    json_begin_array(json, "frames");
    FOR_EACH (id, &exporter->frames) {
        const struct function *function = &profile->functions.items[*id];
        string_id file = function->file ?: profile->modules.items[function->module].path;
        json_begin_object(json, NULL);
        json_string(json, "name", function_name(profile, *id));
        if (file)
            json_string(json, "file", profile_text(profile, file));
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}

// Only the calls that differ from those of the stack before are spelled anew.
static void write_stack(struct exporter *exporter, node_id node, struct buffer *into)
{
    __auto_type stack = &exporter->stack;
    size_t depth = exporter->depth_of_node.items[node], shared = depth;
    vector_extend(stack, depth);
    stack->count = depth;
    for (; shared && stack->items[shared - 1].node != node; shared--) {
        stack->items[shared - 1].node = node;
        node = exporter->timeline.tree.nodes.items[node].place.parent;
    }
    struct buffer *text = &exporter->stack_text;
    text->count = shared ? stack->items[shared - 1].end : 0;
    for (size_t i = shared; i < depth; i++) {
        buffer_add_byte(text, i ? ',' : '[');
        buffer_add_decimal(text, exporter->frame_of_node.items[stack->items[i].node]);
        stack->items[i].end = text->count;
    }
    buffer_add(into, text->items, text->count);
    buffer_add_byte(into, ']');
}

// Returns their total.
static int64_t join_equal_neighbours(struct steps *steps)
{
    size_t kept = 0;
    int64_t total = 0;
    FOR_EACH (step, steps) {
        total += step->weight;
        if (kept && steps->items[kept - 1].node == step->node)
            steps->items[kept - 1].weight += step->weight;
        else
            steps->items[kept++] = *step;
    }
    steps->count = kept;
    return total;
}

static const char *unit_name(const struct metric *metric)
{
    return metric->unit == UNIT_NANOSECONDS ? "nanoseconds"
           : metric->unit == UNIT_BYTES     ? "bytes"
                                            : "none";
}

// Returns the thread's total.
static int64_t write_thread(struct exporter *exporter, track_id track, struct steps *steps)
{
    const struct profile *profile = exporter->profile;
    struct json *json = &exporter->json;
    AUTO_FREE char *name = track ? string_format("%s (%u)", track_name(profile, track),
                                                 profile->tracks.items[track].number)
                                 : string_copy(export_title(profile));
    int64_t total = join_equal_neighbours(steps);
    json_begin_object(json, NULL);
    json_string(json, "type", "sampled");
    json_string(json, "name", name);
    json_string(json, "unit", unit_name(exporter->metric));
    json_integer(json, "startValue", 0);
    json_real(json, "endValue",
              (double)total / __builtin_powi(10, (int)exporter->metric->decimals));
    struct json_column samples = json_column_begin(json, "samples");
    FOR_EACH (step, steps)
        write_stack(exporter, step->node, json_column_next(&samples));
    json_column_end(&samples);
    JSON_COLUMN(json, "weights", step, steps, step->weight, exporter->metric->decimals);
    json_end_object(json);
    return total;
}

// The heaviest is the one that opens first.
static void write_threads(struct exporter *exporter)
{
    int64_t written = 0, heaviest = 0, heaviest_total = 0;
    json_begin_array(&exporter->json, "profiles");
    for (track_id track = 0; track < exporter->timeline.of_track.count; track++) {
        struct steps *steps = &exporter->timeline.of_track.items[track];
        if (!steps->count)
            continue;
        int64_t total = write_thread(exporter, track, steps);
        if (total > heaviest_total) {
            heaviest = written;
            heaviest_total = total;
        }
        written++;
    }
    json_end_array(&exporter->json);
    json_integer(&exporter->json, "activeProfileIndex", heaviest);
}

static struct error *export(struct profile *profile, const struct selection *selection,
                            struct output *output)
{
    CLEANUP(exporter_deinit)
    struct exporter exporter = {profile, &profile->metrics.items[selection->metric]};
    TRY(timeline_read(&exporter.timeline, profile, selection, 0));
    if (!exporter.timeline.steps.count)
        return export_no_weight(profile, selection->metric);
    timeline_arrange(&exporter.timeline, profile, (struct call_tree_options){0});

    struct json *json = &exporter.json;
    json_init(json, output);
    json_begin_object(json, NULL);
    json_string(json, "$schema", "https://www.speedscope.app/file-format-schema.json");
    json_string(json, "exporter", "sonde " SONDE_VERSION);
    json_string(json, "name", export_title(profile));
    write_frames(&exporter);
    write_threads(&exporter);
    json_end_object(json);
    json_end_line(json);
    return NULL;
}

const struct format speedscope_format = {
    .name = "speedscope",
    .summary = "a speedscope file",
    .export = export,
};
