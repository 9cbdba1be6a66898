#include "analyse/names.h"
#include "formats/firefox.h"
#include "formats/json_column.h"

#define MILLISECOND_DECIMALS 6
#define RESOURCE_LIBRARY 1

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

static void thread_deinit(struct thread *thread)
{
    table_deinit(&thread->strings);
    table_deinit(&thread->resources);
    table_deinit(&thread->functions);
    table_deinit(&thread->frames);
    vector_deinit(&thread->stacks);
    vector_deinit(&thread->path);
}

static uint32_t stack_of(struct firefox_exporter *exporter, struct thread *thread,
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

// Samples with no time of their own are laid one after another.
static void write_samples(struct firefox_exporter *exporter, struct thread *thread,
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

static void write_markers(struct firefox_exporter *exporter, struct thread *thread,
                          const struct firefox_markers *markers)
{
    struct json *json = &exporter->json;
    begin_table(json, "markers", markers->count);
    JSON_COLUMN(json, "name", marker, markers, table_intern(&thread->strings, marker->name), 0);
    JSON_COLUMN(json, "startTime", marker, markers, marker->time - exporter->start,
                MILLISECOND_DECIMALS);
    JSON_COLUMN(json, "endTime", marker, markers, marker->time + marker->duration - exporter->start,
                MILLISECOND_DECIMALS);
    JSON_COLUMN(json, "phase", marker, markers, marker->duration > 0, 0);
    json_column_fill(json, "category", markers->count, "0");
    json_column_fill(json, "data", markers->count, "null");
    json_end_object(json);
}

static enum firefox_category category_of(const struct profile *profile, site_id site)
{
    const struct function *function =
        &profile->functions.items[profile->sites.items[site].function];
    if (function->flags & FUNCTION_MARKER)
        return FIREFOX_OTHER;
    return profile->modules.items[function->module].kind == MODULE_KERNEL ? FIREFOX_KERNEL
                                                                          : FIREFOX_USER;
}

static void write_stacks(struct firefox_exporter *exporter, struct thread *thread)
{
    struct json *json = &exporter->json;
    __auto_type stacks = &thread->stacks;
    begin_table(json, "stackTable", stacks->count);
    JSON_COLUMN(json, "prefix", stack, stacks, stack->prefix, 0);
    JSON_COLUMN(json, "frame", stack, stacks, stack->frame, 0);
    JSON_COLUMN(json, "category", stack, stacks,
                category_of(exporter->profile, thread->frames.items[stack->frame]), 0);
    json_column_fill(json, "subcategory", stacks->count, "0");
    json_end_object(json);
}

static void write_frames(struct firefox_exporter *exporter, struct thread *thread)
{
    struct json *json = &exporter->json;
    const struct site *sites = exporter->profile->sites.items;
    __auto_type frames = &thread->frames;
    begin_table(json, "frameTable", frames->count);
    JSON_COLUMN(json, "func", site, frames, table_intern(&thread->functions, sites[*site].function),
                0);
    JSON_COLUMN(json, "line", site, frames, sites[*site].line ?: JSON_NONE, 0);
    JSON_COLUMN(json, "category", site, frames, category_of(exporter->profile, *site), 0);
    json_column_fill(json, "address", frames->count, "-1");
    json_column_fill(json, "subcategory", frames->count, "0");
    json_column_fill(json, "inlineDepth", frames->count, "0");
    static const char *const unknown[] = {"nativeSymbol", "innerWindowID", "implementation",
                                          "column"};
    for (size_t i = 0; i < ARRAY_LENGTH(unknown); i++)
        json_column_fill(json, unknown[i], frames->count, "null");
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

static void write_functions(struct firefox_exporter *exporter, struct thread *thread)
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
    json_column_fill(json, "isJS", functions->count, "false");
    json_column_fill(json, "relevantForJS", functions->count, "false");
    json_column_fill(json, "lineNumber", functions->count, "null");
    json_column_fill(json, "columnNumber", functions->count, "null");
    json_end_object(json);
}

static void write_resources(struct firefox_exporter *exporter, struct thread *thread)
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
    json_column_fill(json, "host", modules->count, "null");
    json_end_object(json);

    begin_table(json, "nativeSymbols", 0);
    static const char *const empty[] = {"libIndex", "address", "name", "functionSize"};
    for (size_t i = 0; i < ARRAY_LENGTH(empty); i++)
        json_column_fill(json, empty[i], 0, "");
    json_end_object(json);
}

static void write_identity(struct firefox_exporter *exporter, track_id track)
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
    json_column_fill(json, "pausedRanges", 0, "");
}

// Writing each table fills those that come after it.
void firefox_write_thread(struct firefox_exporter *exporter, track_id track)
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
