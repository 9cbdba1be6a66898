#include <libdeflate.h>
#include <pprof.pb-c.h>

#include "analyse/names.h"
#include "base/clock.h"
#include "formats/exporting.h"
#include "formats/pprof.h"

#define COMPRESSION_LEVEL 1
// In all stacks together. More would pass the 2 GiB that a protocol buffer can hold.
#define MAX_FRAMES 500000000

// Messages that follow one another are read as one, so each part is packed as a Profile of its own.
// The file's IDs may not be 0, so those of locations and functions are the profile's plus one.
struct exporter {
    const struct profile *profile;
    struct weights weights;
    struct metric_list metrics;
    struct buffer packed, scratch;
    struct string_table strings;
    VECTOR(uint64_t) locations;
    bool *uses_frame, *uses_function;
    uint64_t *module_ends;
};

static void exporter_deinit(struct exporter *exporter)
{
    weights_deinit(&exporter->weights);
    vector_deinit(&exporter->metrics);
    buffer_deinit(&exporter->packed);
    buffer_deinit(&exporter->scratch);
    string_table_deinit(&exporter->strings);
    vector_deinit(&exporter->locations);
    free(exporter->uses_frame);
    free(exporter->uses_function);
    free(exporter->module_ends);
}

static void pack(struct buffer *into, const ProtobufCMessage *message)
{
    vector_reserve(into, protobuf_c_message_get_packed_size(message) + 1);
    into->count += protobuf_c_message_pack(message, into->items + into->count);
}

#define PACK_PART(exporter, field, part)                                                           \
    do {                                                                                           \
        Pprof__Profile whole_ = PPROF__PROFILE__INIT;                                              \
        whole_.n_##field = 1;                                                                      \
        whole_.field = (__typeof__(*whole_.field)[]){part};                                        \
        pack(&(exporter)->packed, &whole_.base);                                                   \
    } while (0)

// pprof prints its strings as they are.
static uint64_t index_of(struct exporter *exporter, const char *text)
{
    exporter->scratch.count = 0;
    export_add_text(&exporter->scratch, text);
    const char *escaped = buffer_string(&exporter->scratch);
    return string_table_intern(&exporter->strings, escaped, exporter->scratch.count);
}

static uint64_t index_of_string(struct exporter *exporter, string_id string)
{
    return index_of(exporter, profile_text(exporter->profile, string));
}

static uint64_t index_of_type(struct exporter *exporter, metric_id metric)
{
    CLEANUP(buffer_deinit) struct buffer name = {0};
    buffer_add_string(&name, pprof_type_name(exporter->profile, metric));
    export_add_parts_suffix(&name, exporter->profile, metric);
    return index_of(exporter, buffer_string(&name));
}

static void pack_header(struct exporter *exporter, struct time_range range)
{
    const struct profile *profile = exporter->profile;
    FOR_EACH (metric, &exporter->metrics) {
        Pprof__ValueType type = PPROF__VALUE_TYPE__INIT;
        type.type = index_of_type(exporter, *metric);
        type.unit = index_of(exporter, pprof_unit_name(profile, *metric));
        PACK_PART(exporter, sample_types, &type);
    }
    Pprof__Profile header = PPROF__PROFILE__INIT;
    header.default_sample_type = index_of_type(exporter, exporter->metrics.items[0]);
    header.time_nanos = (int64_t)(profile_get_integer(profile, PROPERTY_DATE, 0) * SECOND);
    header.duration_nanos = (int64_t)(range.end - range.start);
    pack(&exporter->packed, &header.base);
}

struct labels {
    Pprof__Label values[3], *pointers[3];
    size_t count;
    track_id track;
};

static void add_label(struct exporter *exporter, struct labels *labels, const char *key,
                      const char *text, int64_t number)
{
    Pprof__Label *label = labels->pointers[labels->count] = &labels->values[labels->count];
    pprof__label__init(label);
    label->key = index_of(exporter, key);
    label->text = index_of(exporter, text);
    label->number = number;
    labels->count += label->text || label->number;
}

static void label_track(struct exporter *exporter, struct labels *labels, track_id track)
{
    const struct profile *profile = exporter->profile;
    labels->count = 0;
    labels->track = track;
    add_label(exporter, labels, PPROF_LABEL_THREAD, track_name(profile, track), 0);
    add_label(exporter, labels, PPROF_LABEL_TID, "", profile->tracks.items[track].number);
    add_label(exporter, labels, PPROF_LABEL_PID, "",
              profile->tracks.items[export_process_of(profile, track)].number);
}

static void pack_sample(struct exporter *exporter, size_t row, struct labels *labels)
{
    int64_t values[FACT_MAX_WEIGHTS], any = 0;
    for (size_t i = 0; i < exporter->metrics.count; i++)
        any |= values[i] = weights_get(&exporter->weights, exporter->metrics.items[i], row);
    if (!any)
        return;
    const struct stack *stacks = exporter->profile->stacks.items;
    exporter->locations.count = 0;
    for (stack_id at = exporter->weights.rows.items[row].stack; at; at = stacks[at].caller) {
        vector_push(&exporter->locations, stacks[at].frame + 1);
        exporter->uses_frame[stacks[at].frame] = true;
    }
    Pprof__Sample sample = PPROF__SAMPLE__INIT;
    sample.n_location_ids = exporter->locations.count;
    sample.location_ids = exporter->locations.items;
    sample.n_values = exporter->metrics.count;
    sample.values = values;
    sample.n_labels = labels->count;
    sample.labels = labels->pointers;
    exporter->scratch.count = 0;
    pack(&exporter->scratch, &sample.base);
    ProtobufCBinaryData packed = {exporter->scratch.count, exporter->scratch.items};
    PACK_PART(exporter, samples, packed);
}

static void pack_samples(struct exporter *exporter)
{
    struct labels labels = {0};
    for (size_t row = 0; row < exporter->weights.rows.count; row++) {
        if (exporter->weights.rows.items[row].track != labels.track)
            label_track(exporter, &labels, exporter->weights.rows.items[row].track);
        pack_sample(exporter, row, &labels);
    }
}

static void pack_location(struct exporter *exporter, frame_id id)
{
    const struct frame *frame = &exporter->profile->frames.items[id];
    const struct site *sites = exporter->profile->sites.items;
    Pprof__Line lines[PROFILE_MAX_INLINE_DEPTH], *pointers[PROFILE_MAX_INLINE_DEPTH];
    Pprof__Location location = PPROF__LOCATION__INIT;
    location.id = id + 1;
    location.mapping_id = frame->module;
    location.address = frame->address;
    location.lines = pointers;
    site_id at = frame->site;
    do {
        Pprof__Line *line = pointers[location.n_lines] = &lines[location.n_lines];
        pprof__line__init(line);
        line->function_id = sites[at].function + 1;
        line->line = sites[at].line;
        exporter->uses_function[sites[at].function] = true;
    } while (++location.n_lines < ARRAY_LENGTH(lines) && (at = sites[at].caller));
    exporter->module_ends[frame->module] =
        MAX(exporter->module_ends[frame->module], frame->address + 1);
    PACK_PART(exporter, locations, &location);
}

static void pack_functions(struct exporter *exporter)
{
    const struct profile *profile = exporter->profile;
    AUTO_FREE string_id *files = export_function_files(profile);
    for (function_id id = 0; id < profile->functions.count; id++) {
        if (!exporter->uses_function[id])
            continue;
        Pprof__Function function = PPROF__FUNCTION__INIT;
        function.id = id + 1;
        function.name = index_of(exporter, function_name(profile, id));
        function.file = index_of_string(exporter, files[id]);
        PACK_PART(exporter, functions, &function);
    }
}

// Addresses are the ELF file's, so every mapping starts at 0. The flags keep pprof from opening
// the files to name the addresses again.
static void pack_mapping(struct exporter *exporter, module_id id)
{
    const struct module *module = &exporter->profile->modules.items[id];
    Pprof__Mapping mapping = PPROF__MAPPING__INIT;
    mapping.id = id;
    mapping.limit = exporter->module_ends[id];
    mapping.path = index_of_string(exporter, module->path);
    mapping.build_id = index_of_string(exporter, module->build_id);
    mapping.has_functions = mapping.has_files = true;
    mapping.has_lines = mapping.has_inline_frames = true;
    PACK_PART(exporter, mappings, &mapping);
}

// pprof takes the first for the program, so libraries and the kernel come after programs.
static void pack_mappings(struct exporter *exporter)
{
    const struct profile *profile = exporter->profile;
    for (int programs = true; programs >= false; programs--) {
        for (module_id id = 1; id < profile->modules.count; id++) {
            const char *name = module_name(profile, id);
            if ((*name != '[' && !strstr(name, ".so")) == programs)
                pack_mapping(exporter, id);
        }
    }
}

static void pack_strings(struct exporter *exporter)
{
    FOR_EACH (string, &exporter->strings) {
        ProtobufCBinaryData text = {string->length, (uint8_t *)string->text};
        PACK_PART(exporter, strings, text);
    }
}

static void add_gzipped(struct buffer *into, struct bytes bytes)
{
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(COMPRESSION_LEVEL);
    size_t room = libdeflate_gzip_compress_bound(compressor, bytes.size);
    vector_reserve(into, room);
    into->count += libdeflate_gzip_compress(compressor, bytes.data, bytes.size,
                                            into->items + into->count, room);
    libdeflate_free_compressor(compressor);
}

static struct error *check_size(const struct profile *profile, const struct weights *weights)
{
    AUTO_FREE uint32_t *depths = NEW_ARRAY(uint32_t, profile->stacks.count);
    for (stack_id stack = 1; stack < profile->stacks.count; stack++)
        depths[stack] = depths[profile->stacks.items[stack].caller] + 1;
    uint64_t frames = 0;
    FOR_EACH (row, &weights->rows)
        frames += depths[row->stack];
    if (frames > MAX_FRAMES)
        return error_create("its stacks have more than the limit of %d frames in all; choose a "
                            "part with --focus, --thread or --time",
                            MAX_FRAMES);
    return NULL;
}

struct error *pprof_export(struct profile *profile, const struct selection *selection,
                           struct output *output)
{
    if (output->width)
        return error_create("a pprof profile is not text; name a file with -o");
    CLEANUP(exporter_deinit)
    struct exporter exporter = {
        .profile = profile,
        .uses_frame = NEW_ARRAY(bool, profile->frames.count),
        .uses_function = NEW_ARRAY(bool, profile->functions.count),
        .module_ends = NEW_ARRAY(uint64_t, profile->modules.count),
    };
    TRY(weights_sum(&exporter.weights, profile, selection));
    TRY(export_metrics(&exporter.metrics, profile, &exporter.weights, selection->metric,
                       FACT_MAX_WEIGHTS));
    TRY(check_size(profile, &exporter.weights));
    index_of(&exporter, "");
    pack_header(&exporter, profile_time_range(profile));
    pack_samples(&exporter);
    for (frame_id frame = 0; frame < profile->frames.count; frame++)
        if (exporter.uses_frame[frame])
            pack_location(&exporter, frame);
    pack_functions(&exporter);
    pack_mappings(&exporter);
    pack_strings(&exporter);
    add_gzipped(&output->text, buffer_bytes(&exporter.packed));
    return NULL;
}
