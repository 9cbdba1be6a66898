#include <inttypes.h>
#include <pprof.pb-c.h>

#include "base/clock.h"
#include "formats/function_flags.h"
#include "formats/lines.h"
#include "formats/mappings.h"
#include "formats/pprof.h"
#include "formats/snapshot.h"
#include "formats/threads.h"

// A real message unpacks to some ten times its size; one of empty parts would to sixty.
#define UNPACKED_LIMIT(packed) (MIN((packed)*32, 4096 * MIB) + 16 * MIB)

// Memory for protobuf-c that is released all at once.
struct pool {
    struct arena arena;
    size_t left;
    _Alignas(8) char first[8 * KIB]; // enough for most samples, so that it is used again
    size_t first_used;
};

// From the IDs that the file chose to indices of ours. Most files count from 1.
struct id_table {
    TABLE(uint64_t) ids;
    VECTOR(uint32_t) values;
};

struct importer {
    struct profile *profile;
    const Pprof__Profile *message;
    struct pool message_pool, sample_pool;
    VECTOR(string_id) strings;
    struct id_table mapping_rows, function_rows, frames;
    struct mappings mappings;
    struct threads threads;
    struct snapshot snapshot;
    struct weight weights[FACT_MAX_WEIGHTS];
    int64_t scales[FACT_MAX_WEIGHTS];
    bool dangles; // something refers to what the file does not have
};

static void *pool_allocate(void *context, size_t size)
{
    struct pool *pool = context;
    size = (size + 7) & ~(size_t)7;
    if (size <= sizeof pool->first - pool->first_used)
        return pool->first + (pool->first_used += size) - size;
    if (size > pool->left)
        return NULL;
    pool->left -= size;
    return arena_allocate(&pool->arena, size);
}

static void pool_keep(void *context, void *memory)
{
}

static ProtobufCAllocator pool_restart(struct pool *pool, size_t packed_size)
{
    arena_deinit(&pool->arena);
    pool->first_used = 0;
    pool->left = UNPACKED_LIMIT(packed_size);
    return (ProtobufCAllocator){pool_allocate, pool_keep, pool};
}

static void id_table_deinit(struct id_table *table)
{
    table_deinit(&table->ids);
    vector_deinit(&table->values);
}

static void id_table_put(struct id_table *table, uint64_t id, uint32_t value)
{
    vector_push(&table->ids, id);
    vector_push(&table->values, value);
}

static uint32_t id_table_get(struct id_table *table, uint64_t id)
{
    if (id - 1 < table->ids.count && table->ids.items[id - 1] == id)
        return table->values.items[id - 1];
    uint32_t row = table_look_up((struct table *)&table->ids, &id, sizeof id, sizeof id, false);
    return row == NOT_FOUND ? NOT_FOUND : table->values.items[row];
}

static void importer_deinit(struct importer *importer)
{
    arena_deinit(&importer->message_pool.arena);
    arena_deinit(&importer->sample_pool.arena);
    vector_deinit(&importer->strings);
    id_table_deinit(&importer->mapping_rows);
    id_table_deinit(&importer->function_rows);
    id_table_deinit(&importer->frames);
    mappings_deinit(&importer->mappings);
    threads_deinit(&importer->threads);
    snapshot_deinit(&importer->snapshot);
}

static string_id string_at(struct importer *importer, uint64_t index)
{
    importer->dangles |= index >= importer->strings.count;
    return index < importer->strings.count ? importer->strings.items[index] : 0;
}

static const char *text_at(struct importer *importer, uint64_t index)
{
    return profile_text(importer->profile, string_at(importer, index));
}

static void read_strings(struct importer *importer)
{
    for (size_t i = 0; i < importer->message->n_strings; i++) {
        ProtobufCBinaryData text = importer->message->strings[i];
        struct slice slice = lines_over((struct bytes){text.data, text.len}).rest;
        vector_push(&importer->strings, line_string(importer->profile, slice));
    }
}

// How many nanoseconds the unit is, or 0 if it is no time.
static int64_t nanoseconds_in(const char *unit)
{
    return strcmp(unit, "microseconds") == 0   ? MICROSECOND
           : strcmp(unit, "milliseconds") == 0 ? MILLISECOND
           : strcmp(unit, "seconds") == 0      ? SECOND
                                               : 0;
}

// As in pprof, the default is the one that the file names, or else the last.
static struct error *read_sample_types(struct importer *importer)
{
    const Pprof__Profile *message = importer->message;
    struct profile *profile = importer->profile;
    if (!message->n_sample_types || message->n_sample_types > FACT_MAX_WEIGHTS)
        return error_create("it has %zu sample types, and must have from 1 to %d",
                            message->n_sample_types, FACT_MAX_WEIGHTS);
    metric_id named = 0, metric = 0;
    for (size_t i = 0; i < message->n_sample_types; i++) {
        const Pprof__ValueType *type = message->sample_types[i];
        const char *name = text_at(importer, type->type), *unit = text_at(importer, type->unit);
        AUTO_FREE char *distinct = profile_find_metric(profile, name)
                                       ? string_format("%s-%zu", name, i + 1)
                                       : string_copy(name);
        metric = pprof_metric(profile, distinct, nanoseconds_in(unit) ? "nanoseconds" : unit);
        importer->weights[i].metric = metric;
        importer->scales[i] = nanoseconds_in(unit) ?: 1;
        named = type->type && type->type == message->default_sample_type ? metric : named;
    }
    profile_set_text(profile, PROPERTY_DEFAULT_METRIC,
                     profile_text(profile, profile->metrics.items[named ?: metric].name));
    return NULL;
}

static struct error *read_mappings(struct importer *importer, const char *binary)
{
    for (size_t i = 0; i < importer->message->n_mappings; i++) {
        const Pprof__Mapping *mapping = importer->message->mappings[i];
        id_table_put(&importer->mapping_rows, mapping->id, i);
        vector_push(&importer->mappings.list,
                    {mapping->start, mapping->limit, mapping->offset,
                     string_at(importer, mapping->path), string_at(importer, mapping->build_id)});
    }
    return mappings_open(&importer->mappings, binary);
}

static site_id read_line(struct importer *importer, const Pprof__Line *line, module_id module,
                         site_id caller)
{
    uint32_t row = id_table_get(&importer->function_rows, line->function_id);
    if (row == NOT_FOUND) {
        importer->dangles = true;
        return caller;
    }
    const Pprof__Function *known = importer->message->functions[row];
    struct function function = {string_at(importer, known->name ?: known->system_name), module,
                                string_at(importer, known->file)};
    if (!function.name)
        return caller;
    function.flags = function_flags_of(importer->profile, function.name);
    return profile_site(importer->profile,
                        (struct site){caller, profile_function(importer->profile, function),
                                      function.file, (uint32_t)MAX(line->line, 0)});
}

static frame_id read_location(struct importer *importer, const Pprof__Location *location)
{
    struct mappings *mappings = &importer->mappings;
    // With no mappings in the file, the only one is that of the user's program.
    uint32_t row = importer->message->n_mappings || !mappings->list.count
                       ? id_table_get(&importer->mapping_rows, location->mapping_id)
                       : 0;
    const struct foreign_mapping *mapping = row == NOT_FOUND ? NULL : &mappings->list.items[row];
    struct frame frame = {mappings_elf_address(mappings, mapping, location->address),
                          mapping ? mapping->module : 0};
    for (size_t i = location->n_lines; i-- > 0;)
        frame.site = read_line(importer, location->lines[i], frame.module, frame.site);
    return frame.site ? profile_frame(importer->profile, frame)
                      : mappings_frame(mappings, mapping, location->address);
}

static struct error *read_locations(struct importer *importer)
{
    const Pprof__Profile *message = importer->message;
    for (size_t i = 0; i < message->n_functions; i++)
        id_table_put(&importer->function_rows, message->functions[i]->id, i);
    for (size_t i = 0; i < message->n_locations; i++) {
        const Pprof__Location *location = message->locations[i];
        if (location->n_lines > PROFILE_MAX_INLINE_DEPTH)
            return error_create("functions are inlined deeper than the limit of %d",
                                PROFILE_MAX_INLINE_DEPTH);
        id_table_put(&importer->frames, location->id, read_location(importer, location));
    }
    return NULL;
}

static void read_labels(struct importer *importer, const Pprof__Sample *sample, struct fact *fact)
{
    struct profile *profile = importer->profile;
    struct thread_key process = {0}, thread = {0};
    for (size_t i = 0; i < sample->n_labels; i++) {
        const Pprof__Label *label = sample->labels[i];
        struct attribute attribute = {fact->attributes, string_at(importer, label->key),
                                      label->text ? ATTRIBUTE_STRING : ATTRIBUTE_INTEGER,
                                      string_at(importer, label->text), .integer = label->number};
        const char *key = profile_text(profile, attribute.key);
        if (label->text && strcmp(key, PPROF_LABEL_THREAD) == 0)
            thread.word = attribute.string;
        else if (!label->text && strcmp(key, PPROF_LABEL_TID) == 0)
            thread.number = label->number;
        else if (!label->text && strcmp(key, PPROF_LABEL_PID) == 0)
            process.number = label->number;
        else
            fact->attributes = table_intern(&profile->attributes, attribute);
    }
    if (thread.word || thread.number || process.number)
        fact->track = threads_thread(&importer->threads, profile, process, thread);
}

static struct error *read_sample(struct importer *importer, ProtobufCBinaryData packed)
{
    ProtobufCAllocator allocator = pool_restart(&importer->sample_pool, packed.len);
    const Pprof__Sample *sample = pprof__sample__unpack(&allocator, packed.len, packed.data);
    if (!sample || sample->n_values != importer->message->n_sample_types)
        return error_create("a sample is damaged");
    if (sample->n_location_ids > PROFILE_MAX_STACK_DEPTH)
        return error_create("a stack is deeper than the limit of %d frames",
                            PROFILE_MAX_STACK_DEPTH);
    if (sample->n_labels > PROFILE_MAX_ATTRIBUTES)
        return error_create("a sample has more than the limit of %d labels",
                            PROFILE_MAX_ATTRIBUTES);
    struct fact fact = {FACT_SAMPLE, .weights = importer->weights,
                        .weight_count = sample->n_values};
    for (size_t i = sample->n_location_ids; i-- > 0;) {
        frame_id frame = id_table_get(&importer->frames, sample->location_ids[i]);
        if (frame == NOT_FOUND)
            return error_create("a sample refers to location %" PRIu64 ", which it does not have",
                                sample->location_ids[i]);
        fact.stack = profile_stack(importer->profile, fact.stack, frame);
    }
    for (size_t i = 0; i < sample->n_values; i++)
        if (__builtin_mul_overflow(sample->values[i], importer->scales[i],
                                   &importer->weights[i].value))
            return error_create("a sample lasts longer than the limit of 2^63 ns");
    read_labels(importer, sample, &fact);
    snapshot_add_sample(&importer->snapshot, importer->profile, fact);
    return NULL;
}

struct error *pprof_import(struct profile *profile, struct bytes input,
                           const struct import_options *options)
{
    CLEANUP(importer_deinit) struct importer importer = {profile, .mappings = {profile}};
    ProtobufCAllocator allocator = pool_restart(&importer.message_pool, input.size);
    importer.message = pprof__profile__unpack(&allocator, input.size, input.data);
    if (!importer.message || !importer.message->n_strings)
        return error_create("it starts like a pprof profile, but is damaged or cut short");
    read_strings(&importer);
    TRY(read_sample_types(&importer));
    TRY(read_mappings(&importer, options->binary));
    TRY(read_locations(&importer));
    for (size_t i = 0; i < importer.message->n_samples; i++)
        TRY(read_sample(&importer, importer.message->samples[i]));
    if (importer.dangles)
        return error_create("it refers to strings or functions that it does not have");
    snapshot_finish(&importer.snapshot, profile);
    mappings_finish(&importer.mappings);
    if (importer.message->time_nanos > 0)
        profile_set_integer(profile, PROPERTY_DATE, importer.message->time_nanos / (int64_t)SECOND);
    return NULL;
}
