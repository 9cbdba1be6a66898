// The shared tables go to the page whole, so that their IDs mean the same in every packet.
#include "analyse/heap.h"
#include "analyse/names.h"
#include "present/page/packing.h"

static const char *const unit_names[] = {
    [UNIT_COUNT] = "count",     [UNIT_NANOSECONDS] = "ns", [UNIT_BYTES] = "bytes",
    [UNIT_PERCENT] = "percent", [UNIT_OTHER] = "other",
};

static const char *const track_kinds[] = {
    [TRACK_NONE] = "track",      [TRACK_HOST] = "host",     [TRACK_RANK] = "rank",
    [TRACK_PROCESS] = "process", [TRACK_THREAD] = "thread", [TRACK_CPU] = "CPU",
    [TRACK_DEVICE] = "device",   [TRACK_STREAM] = "stream", [TRACK_FRAMES] = "frames",
};

static const char *const module_kinds[] = {
    [MODULE_USER] = "user",
    [MODULE_KERNEL] = "kernel",
    [MODULE_GENERATED] = "generated",
    [MODULE_GPU] = "gpu",
};

static void pack_metrics(struct packet *packet, const struct study *study)
{
    const struct profile *profile = study->profile;
    struct json *json = &packet->json;
    struct heap_metrics heap = heap_metrics_find(profile);
    json_begin_array(json, "metrics");
    FOR_EACH (metric, &profile->metrics) {
        json_begin_object(json, NULL);
        json_integer(json, "id", metric - profile->metrics.items);
        packet_text(packet, "name", profile_text(profile, metric->name));
        json_string(json, "unit", unit_names[metric->unit]);
        packet_text(packet, "unitName", profile_text(profile, metric->unit_name));
        json_bool(json, "snapshot", metric->kind == METRIC_SNAPSHOT);
        json_bool(json, "countsCalls", study_counts_calls(study, metric - profile->metrics.items));
        enum heap_metric of_heap = heap_metric_of(&heap, metric - profile->metrics.items);
        json_bool(json, "onlyGains", of_heap == HEAP_GROWTH_BYTES);
        json_bool(json, "isEstimate", heap.sample_interval && of_heap < HEAP_SAMPLES);
        json_real(json, "unitMargin", heap_unit_margin(&heap, metric - profile->metrics.items));
        json_integer(json, "decimals", metric->decimals);
        json_integer(json, "partOf", metric->part_of);
        json_end_object(json);
    }
    json_end_array(json);
}

static void pack_tracks(struct packet *packet, const struct profile *profile)
{
    struct json *json = &packet->json;
    json_begin_array(json, "tracks");
    FOR_EACH (track, &profile->tracks) {
        json_begin_object(json, NULL);
        json_integer(json, "parent", track->parent);
        json_string(json, "kind", track_kinds[track->kind]);
        json_integer(json, "number", track->number);
        packet_text(packet, "name", track_name(profile, track - profile->tracks.items));
        json_end_object(json);
    }
    json_end_array(json);
}

static void pack_modules(struct packet *packet, const struct profile *profile)
{
    struct json *json = &packet->json;
    json_begin_array(json, "modules");
    FOR_EACH (module, &profile->modules) {
        json_begin_object(json, NULL);
        packet_text(packet, "path", profile_text(profile, module->path));
        packet_text(packet, "name", module_name(profile, module - profile->modules.items));
        json_string(json, "kind", module_kinds[module->kind]);
        json_end_object(json);
    }
    json_end_array(json);
}

static uint32_t short_name(struct packet *packet, const struct profile *profile,
                           function_id function, struct buffer *scratch)
{
    scratch->count = 0;
    function_short_name(scratch, profile, function);
    return packet_string(packet, buffer_string(scratch));
}

static void pack_functions(struct packet *packet, const struct profile *profile)
{
    const __auto_type functions = &profile->functions;
    CLEANUP(buffer_deinit) struct buffer scratch = {0};
    json_begin_object(&packet->json, "functions");
    PACKET_COLUMN(packet, "name", COLUMN_DELTAS, functions,
                  packet_string(packet, function_name(profile, row - functions->items)));
    PACKET_COLUMN(packet, "shortName", COLUMN_DELTAS, functions,
                  short_name(packet, profile, row - functions->items, &scratch));
    PACKET_COLUMN(packet, "file", COLUMN_PLAIN, functions,
                  packet_string(packet, profile_text(profile, row->file)));
    PACKET_COLUMN(packet, "module", COLUMN_PLAIN, functions, row->module);
    PACKET_COLUMN(packet, "flags", COLUMN_PLAIN, functions, row->flags);
    json_end_object(&packet->json);
}

static void pack_sites(struct packet *packet, const struct profile *profile)
{
    json_begin_object(&packet->json, "sites");
    PACKET_COLUMN(packet, "caller", COLUMN_PLAIN, &profile->sites, row->caller);
    PACKET_COLUMN(packet, "function", COLUMN_DELTAS, &profile->sites, row->function);
    PACKET_COLUMN(packet, "file", COLUMN_PLAIN, &profile->sites,
                  packet_string(packet, profile_text(profile, row->file)));
    PACKET_COLUMN(packet, "line", COLUMN_PLAIN, &profile->sites, row->line);
    json_end_object(&packet->json);
}

void pack_tables(struct packing *packing)
{
    struct packet *packet = packing->packet;
    const struct profile *profile = packing->profile;
    pack_metrics(packet, &packing->study);
    pack_tracks(packet, profile);
    pack_modules(packet, profile);
    pack_functions(packet, profile);
    pack_sites(packet, profile);
    json_begin_object(&packet->json, "frames");
    PACKET_COLUMN(packet, "site", COLUMN_DELTAS, &profile->frames, row->site);
    json_end_object(&packet->json);
}
