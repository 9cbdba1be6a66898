#include "formats/firefox.h"

#include "analyse/names.h"
#include "base/clock.h"
#include "formats/format.h"
#include "formats/json_column.h"

#define GECKO_VERSION 24
#define PROCESSED_VERSION 49

static void exporter_deinit(struct firefox_exporter *exporter)
{
    timeline_deinit(&exporter->timeline);
    FOR_EACH (markers, &exporter->markers)
        vector_deinit(markers);
    vector_deinit(&exporter->markers);
    free(exporter->numbers);
    json_deinit(&exporter->json);
    vector_deinit(&exporter->known);
}

static struct error *read_markers(struct firefox_exporter *exporter,
                                  const struct selection *selection)
{
    vector_extend(&exporter->markers, exporter->profile->tracks.count);
    OWNED(selected) *spans = selected_create(exporter->profile, selection, SCAN(FACT_SPAN), true);
    for (const struct fact *span; (span = selected_next(spans));)
        vector_push(&exporter->markers.items[span->track],
                    {span->time, span->duration, span->name});
    return selected_outcome(spans);
}

static void write_category(struct json *json, const char *name, const char *colour)
{
    json_begin_object(json, NULL);
    json_string(json, "name", name);
    json_string(json, "color", colour);
    json_column_fill(json, "subcategories", 1, "\"Other\"");
    json_end_object(json);
}

static void write_meta(struct firefox_exporter *exporter)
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
    json_column_fill(json, "markerSchema", 0, "");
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
    struct firefox_exporter exporter = {profile, &profile->metrics.items[selection->metric]};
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
            firefox_write_thread(&exporter, track);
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
