// The Firefox Profiler's processed format, in which each thread has tables of its own, stored
// column by column. The profiler upgrades this version to its current one as it loads it.
#include "analyse/names.h"
#include "base/clock.h"
#include "formats/format.h"
#include "formats/json_column.h"
#include "formats/timeline.h"

#define GECKO_VERSION 24
#define PROCESSED_VERSION 49
#define MILLISECOND_DECIMALS 6
#define RESOURCE_LIBRARY 1

enum category {
    CATEGORY_OTHER,
    CATEGORY_USER,
    CATEGORY_KERNEL,
};

struct marker {
    uint64_t time, duration;
    string_id name;
};

struct markers {
    VECTOR_FIELDS(struct marker);
};

struct thread_stack {
    int64_t prefix;
    uint32_t frame;
};

// A thread's tables list the profile's rows that it uses.
struct thread {
    TABLE(string_id) strings;
    TABLE(module_id) resources;
    TABLE(function_id) functions;
    TABLE(site_id) frames;
    VECTOR(struct thread_stack) stacks;
    VECTOR(node_id) path;
};

struct exporter {
    struct profile *profile;
    const struct metric *metric;
    struct timeline timeline;
    VECTOR(struct markers) markers; // by track
    uint32_t *numbers;
    uint64_t start, interval;
    struct json json;
    // By node: its stack in the thread for which it was last looked up.
    VECTOR(struct known_node {
        const struct steps *owner;
        uint32_t stack;
    }) known;
};

static void thread_deinit(struct thread *thread)
{
    table_deinit(&thread->strings);
    table_deinit(&thread->resources);
    table_deinit(&thread->functions);
    table_deinit(&thread->frames);
    vector_deinit(&thread->stacks);
    vector_deinit(&thread->path);
}

static void exporter_deinit(struct exporter *exporter)
{
    timeline_deinit(&exporter->timeline);
    FOR_EACH (markers, &exporter->markers)
        vector_deinit(markers);
    vector_deinit(&exporter->markers);
    free(exporter->numbers);
    json_deinit(&exporter->json);
    vector_deinit(&exporter->known);
}

static struct error *read_markers(struct exporter *exporter, const struct selection *selection)
{
    vector_extend(&exporter->markers, exporter->profile->tracks.count);
    OWNED(selected) *spans = selected_create(exporter->profile, selection, SCAN(FACT_SPAN), true);
    for (const struct fact *span; (span = selected_next(spans));)
        vector_push(&exporter->markers.items[span->track],
                    {span->time, span->duration, span->name});
    return selected_outcome(spans);
}

static uint32_t stack_of(struct exporter *exporter, struct thread *thread,
                         const struct steps *steps, node_id node)
{
    const struct call_node *nodes = exporter->timeline.tree.nodes.items;
    struct known_node *known = exporter->known.items;
    for (; node && known[node].owner != steps; node = nodes[node].place.parent)
        vector_push(&thread->path, node);
    int64_t stack = node ? known[node].stack : JSON_NONE;
    while (thread->path.count) {
        node = thread->path.items[--thread->path.count];
        vector_push(&thread->stacks,
                    {stack, table_intern(&thread->frames, nodes[node].place.line)});
        stack = (int64_t)thread->stacks.count - 1;
        known[node] = (struct known_node){steps, stack};
    }
    return stack;
}

static void begin_table(struct json *json, const char *name, size_t length)
{
    json_begin_object(json, name);
    json_integer(json, "length", (int64_t)length);
}

// A column whose values are all the same.
static void write_filler(struct json *json, const char *key, size_t length, const char *value)
{
    struct json_column column = json_column_begin(json, key);
    while (length--)
        buffer_add_string(json_column_next(&column), value);
    json_column_end(&column);
}

// Samples with no time of their own are laid one after another.
static void write_samples(struct exporter *exporter, struct thread *thread,
                          const struct steps *steps)
{
    struct json *json = &exporter->json;
    const struct metric *metric = exporter->metric;
    bool is_time = metric->unit == UNIT_NANOSECONDS;
    begin_table(json, "samples", steps->count);
    json_string(json, "weightType",
                is_time                      ? "tracing-ms"
                : metric->unit == UNIT_BYTES ? "bytes"
                                             : "samples");
    JSON_COLUMN(json, "stack", step, steps, stack_of(exporter, thread, steps, step->node), 0);
    JSON_COLUMN(json, "time", step, steps,
                exporter->timeline.has_times ? step->time - exporter->start
                                             : (step - steps->items) * exporter->interval,
                MILLISECOND_DECIMALS);
    JSON_COLUMN(json, "weight", step, steps, step->weight,
                metric->decimals + (is_time ? MILLISECOND_DECIMALS : 0));
    json_end_object(json);
}

static void write_markers(struct exporter *exporter, struct thread *thread,
                          const struct markers *markers)
{
    struct json *json = &exporter->json;
    begin_table(json, "markers", markers->count);
    JSON_COLUMN(json, "name", marker, markers, table_intern(&thread->strings, marker->name), 0);
    JSON_COLUMN(json, "startTime", marker, markers, marker->time - exporter->start,
                MILLISECOND_DECIMALS);
    JSON_COLUMN(json, "endTime", marker, markers, marker->time + marker->duration - exporter->start,
                MILLISECOND_DECIMALS);
    JSON_COLUMN(json, "phase", marker, markers, marker->duration > 0, 0);
    write_filler(json, "category", markers->count, "0");
    write_filler(json, "data", markers->count, "null");
    json_end_object(json);
}

static enum category category_of(const struct profile *profile, site_id site)
{
    const struct function *function =
        &profile->functions.items[profile->sites.items[site].function];
    if (function->flags & FUNCTION_MARKER)
        return CATEGORY_OTHER;
    return profile->modules.items[function->module].kind == MODULE_KERNEL ? CATEGORY_KERNEL
                                                                          : CATEGORY_USER;
}

static void write_stacks(struct exporter *exporter, struct thread *thread)
{
    struct json *json = &exporter->json;
    __auto_type stacks = &thread->stacks;
    begin_table(json, "stackTable", stacks->count);
    JSON_COLUMN(json, "prefix", stack, stacks, stack->prefix, 0);
    JSON_COLUMN(json, "frame", stack, stacks, stack->frame, 0);
    JSON_COLUMN(json, "category", stack, stacks,
                category_of(exporter->profile, thread->frames.items[stack->frame]), 0);
    write_filler(json, "subcategory", stacks->count, "0");
    json_end_object(json);
}

static void write_frames(struct exporter *exporter, struct thread *thread)
{
    struct json *json = &exporter->json;
    const struct site *sites = exporter->profile->sites.items;
    __auto_type frames = &thread->frames;
    begin_table(json, "frameTable", frames->count);
    JSON_COLUMN(json, "func", site, frames, table_intern(&thread->functions, sites[*site].function),
                0);
    JSON_COLUMN(json, "line", site, frames, sites[*site].line ?: JSON_NONE, 0);
    JSON_COLUMN(json, "category", site, frames, category_of(exporter->profile, *site), 0);
    write_filler(json, "address", frames->count, "-1");
    write_filler(json, "subcategory", frames->count, "0");
    write_filler(json, "inlineDepth", frames->count, "0");
    static const char *const unknown[] = {"nativeSymbol", "innerWindowID", "implementation",
                                          "column"};
    for (size_t i = 0; i < ARRAY_LENGTH(unknown); i++)
        write_filler(json, unknown[i], frames->count, "null");
    json_end_object(json);
}

static int64_t resource_of(struct thread *thread, module_id module)
{
    return module ? (int64_t)table_intern(&thread->resources, module) : -1;
}

static int64_t string_of(struct thread *thread, string_id string)
{
    return string ? (int64_t)table_intern(&thread->strings, string) : JSON_NONE;
}

static void write_functions(struct exporter *exporter, struct thread *thread)
{
    struct json *json = &exporter->json;
    struct profile *profile = exporter->profile;
    const struct function *rows = profile->functions.items;
    string_id unknown = profile_string(profile, function_name(profile, 0));
    __auto_type functions = &thread->functions;
    begin_table(json, "funcTable", functions->count);
    JSON_COLUMN(json, "name", id, functions, string_of(thread, rows[*id].name ?: unknown), 0);
    JSON_COLUMN(json, "fileName", id, functions, string_of(thread, rows[*id].file), 0);
    JSON_COLUMN(json, "resource", id, functions, resource_of(thread, rows[*id].module), 0);
    write_filler(json, "isJS", functions->count, "false");
    write_filler(json, "relevantForJS", functions->count, "false");
    write_filler(json, "lineNumber", functions->count, "null");
    write_filler(json, "columnNumber", functions->count, "null");
    json_end_object(json);
}

static void write_resources(struct exporter *exporter, struct thread *thread)
{
    struct json *json = &exporter->json;
    struct profile *profile = exporter->profile;
    __auto_type modules = &thread->resources;
    begin_table(json, "resourceTable", modules->count);
    JSON_COLUMN(json, "lib", id, modules, *id - 1, 0);
    JSON_COLUMN(json, "name", id, modules,
                table_intern(&thread->strings, profile_string(profile, module_name(profile, *id))),
                0);
    JSON_COLUMN(json, "type", id, modules, RESOURCE_LIBRARY, 0);
    write_filler(json, "host", modules->count, "null");
    json_end_object(json);

    begin_table(json, "nativeSymbols", 0);
    static const char *const empty[] = {"libIndex", "address", "name", "functionSize"};
    for (size_t i = 0; i < ARRAY_LENGTH(empty); i++)
        write_filler(json, empty[i], 0, "");
    json_end_object(json);
}

static void write_identity(struct exporter *exporter, track_id track)
{
    struct json *json = &exporter->json;
    const struct profile *profile = exporter->profile;
    track_id process = export_process_of(profile, track);
    AUTO_FREE char *pid = string_format("%u", exporter->numbers[process]);
    json_string(json, "name", track ? track_name(profile, track) : export_title(profile));
    json_string(json, "processName", track ? track_name(profile, process) : export_title(profile));
    json_string(json, "processType", "default");
    json_string(json, "pid", pid);
    json_integer(json, "tid", exporter->numbers[track]);
    json_bool(json, "isMainThread", exporter->numbers[track] == exporter->numbers[process]);
    json_integer(json, "processStartupTime", 0);
    json_integer(json, "registerTime", 0);
    json_null(json, "processShutdownTime");
    json_null(json, "unregisterTime");
    write_filler(json, "pausedRanges", 0, "");
}

// Writing each table fills those that come after it.
static void write_thread(struct exporter *exporter, track_id track)
{
    struct json *json = &exporter->json;
    CLEANUP(thread_deinit) struct thread thread = {0};
    json_begin_object(json, NULL);
    write_identity(exporter, track);
    write_samples(exporter, &thread, &exporter->timeline.of_track.items[track]);
    write_markers(exporter, &thread, &exporter->markers.items[track]);
    write_stacks(exporter, &thread);
    write_frames(exporter, &thread);
    write_functions(exporter, &thread);
    write_resources(exporter, &thread);
    json_begin_array(json, "stringArray");
    FOR_EACH (string, &thread.strings)
        json_string(json, NULL, profile_text(exporter->profile, *string));
    json_end_array(json);
    json_end_object(json);
}

static void write_category(struct json *json, const char *name, const char *colour)
{
    json_begin_object(json, NULL);
    json_string(json, "name", name);
    json_string(json, "color", colour);
    write_filler(json, "subcategories", 1, "\"Other\"");
    json_end_object(json);
}

static void write_meta(struct exporter *exporter)
{
    struct json *json = &exporter->json;
    json_begin_object(json, "meta");
    json_integer(json, "version", GECKO_VERSION);
    json_integer(json, "preprocessedProfileVersion", PROCESSED_VERSION);
    json_string(json, "product", export_title(exporter->profile));
    json_real(json, "interval", (double)exporter->interval / MILLISECOND);
    json_real(json, "startTime",
              (double)profile_get_integer(exporter->profile, PROPERTY_DATE, 0) * 1e3);
    json_integer(json, "processType", 0);
    json_integer(json, "stackwalk", 1);
    json_bool(json, "symbolicated", true);
    json_bool(json, "usesOnlyOneStackType", true);
    json_bool(json, "sourceCodeIsNotOnSearchfox", true);
    write_filler(json, "markerSchema", 0, "");
    json_begin_array(json, "categories");
    write_category(json, "Other", "grey");
    write_category(json, "User", "yellow");
    write_category(json, "Kernel", "orange");
    json_end_array(json);
    json_end_object(json);
}

static void write_libraries(struct json *json, const struct profile *profile)
{
    json_begin_array(json, "libs");
    for (module_id id = 1; id < profile->modules.count; id++) {
        const struct module *module = &profile->modules.items[id];
        json_begin_object(json, NULL);
        json_string(json, "name", module_name(profile, id));
        json_string(json, "debugName", module_name(profile, id));
        json_string(json, "path", profile_text(profile, module->path));
        json_string(json, "debugPath", profile_text(profile, module->path));
        json_string(json, "codeId", profile_text(profile, module->build_id));
        json_string(json, "breakpadId", "");
        json_null(json, "arch");
        json_end_object(json);
    }
    json_end_array(json);
}

static struct error *export(struct profile *profile, const struct selection *selection,
                            struct output *output)
{
    CLEANUP(exporter_deinit)
    struct exporter exporter = {profile, &profile->metrics.items[selection->metric]};
    TRY(timeline_read(&exporter.timeline, profile, selection, 0));
    if (!exporter.timeline.steps.count)
        return export_no_weight(profile, selection->metric);
    TRY(read_markers(&exporter, selection));
    timeline_arrange(&exporter.timeline, profile, (struct call_tree_options){.by_line = true});
    vector_extend(&exporter.known, exporter.timeline.tree.nodes.count);
    exporter.numbers = export_track_numbers(profile);
    exporter.start = profile_time_range(profile).start;
    exporter.interval = timeline_interval(&exporter.timeline) ?: MILLISECOND;

    struct json *json = &exporter.json;
    json_init(json, output);
    json_begin_object(json, NULL);
    write_meta(&exporter);
    write_libraries(json, profile);
    json_begin_array(json, "threads");
    for (track_id track = 0; track < profile->tracks.count; track++)
        if (exporter.timeline.of_track.items[track].count || exporter.markers.items[track].count)
            write_thread(&exporter, track);
    json_end_array(json);
    json_end_object(json);
    json_end_line(json);
    return NULL;
}

const struct format firefox_format = {
    .name = "firefox",
    .summary = "a Firefox Profiler file",
    .export = export,
};
