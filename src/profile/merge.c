#include "profile/merge.h"

#include "base/clock.h"
#include "base/text.h"
#include "profile/scan.h"
#include "profile/schema.h"

// Dates are whole seconds, so clocks that differ by no more than this are one clock.
#define SAME_CLOCK_SECONDS 2

// One source on its way into the merged profile.
struct part {
    struct profile *profile;
    const char *name;
    uint32_t *ids[TABLE_KINDS]; // by the source's row: the merged one
    struct time_range range;
    int64_t date;   // 0 if it has none
    uint64_t shift; // added to its times
    track_id own_track;
};

struct merge {
    struct profile *merged;
    VECTOR(struct part) parts;
};

static void merge_deinit(struct merge *merge)
{
    FOR_EACH (part, &merge->parts)
        for (size_t kind = 0; kind < TABLE_KINDS; kind++)
            free(part->ids[kind]);
    vector_deinit(&merge->parts);
}

static void add_part(struct merge *merge, const struct merge_source *source)
{
    struct part part = {source->profile, source->name};
    part.range = profile_time_range(part.profile);
    part.date = profile_get_integer(part.profile, PROPERTY_DATE, 0);
    for (enum table_kind kind = TABLE_STRINGS; kind < TABLE_KINDS; kind++)
        part.ids[kind] = NEW_ARRAY(uint32_t, schema_table(part.profile, kind)->count);
    for (size_t row = 1; row < part.profile->strings.count; row++) {
        const struct interned_string *string = &part.profile->strings.items[row];
        part.ids[TABLE_STRINGS][row] =
            profile_substring(merge->merged, string->text, string->length);
    }
    vector_push(&merge->parts, part);
}

static void translate_row(const struct part *part, enum table_kind kind, size_t row, void *into)
{
    memcpy(into, schema_row(part->profile, kind, row), table_schemas[kind].row_size);
    for (const struct column_schema *column = table_schemas[kind].columns; column->size; column++)
        if (column->refers_to)
            column_set(column, into, part->ids[column->refers_to][column_get(column, into)]);
}

static struct error *merge_metrics(struct profile *merged, struct part *part)
{
    for (metric_id row = 1; row < part->profile->metrics.count; row++) {
        struct metric own;
        translate_row(part, TABLE_METRICS, row, &own);
        metric_id id = part->ids[TABLE_METRICS][row] = profile_define_metric(merged, own);
        struct metric *shared = &merged->metrics.items[id];
        if (own.unit != shared->unit || own.unit_name != shared->unit_name ||
            own.kind != shared->kind || (own.part_of && own.part_of != shared->part_of))
            return error_create("its metric `%s` has another unit or meaning in the other files",
                                profile_text(merged, own.name));
        shared->decimals = MAX(shared->decimals, own.decimals);
    }
    if (merged->metrics.count > PROFILE_MAX_METRICS)
        return error_create("it passes the limit of %u metrics", PROFILE_MAX_METRICS);
    return NULL;
}

static bool relates_metrics(const struct profile *profile)
{
    FOR_EACH (metric, &profile->metrics)
        if (metric->part_of)
            return true;
    return false;
}

// A whole must come before its parts, so the sources that know of parts go first.
static struct error *merge_all_metrics(struct merge *merge)
{
    for (int related = true; related >= false; related--)
        FOR_EACH (part, &merge->parts)
            if (relates_metrics(part->profile) == related)
                TRY(error_wrap(merge_metrics(merge->merged, part), "cannot merge %s", part->name));
    return NULL;
}

static void merge_table(struct profile *merged, struct part *part, enum table_kind kind)
{
    size_t size = table_schemas[kind].row_size;
    for (size_t row = 1; row < schema_table(part->profile, kind)->count; row++) {
        union {
            uint64_t columns[SCHEMA_MAX_COLUMNS];
            struct track track;
        } own;
        translate_row(part, kind, row, &own);
        part->ids[kind][row] = kind == TABLE_TRACKS ? profile_add_track(merged, own.track)
                                                    : table_look_up(schema_table(merged, kind),
                                                                    &own, size, size, true);
    }
}

static void merge_tables(struct profile *merged, struct part *part)
{
    static const bool left_out[TABLE_KINDS] = {
        // These have rules of their own.
        [TABLE_METRICS] = true,
        [TABLE_PROPERTIES] = true,
        // Loading and scanning have applied these.
        [TABLE_CLOCK_POINTS] = true,
        [TABLE_FRAME_NAMINGS] = true,
        [TABLE_TRACK_NAMINGS] = true,
    };
    for (enum table_kind kind = TABLE_FIRST_OF_ROWS; kind < TABLE_KINDS; kind++)
        if (!left_out[kind])
            merge_table(merged, part, kind);
}

// The part that began first, among those with a date if there are any.
static const struct part *earliest_part(const struct merge *merge)
{
    const struct part *earliest = merge->parts.items;
    FOR_EACH (part, &merge->parts)
        if (part->range.end && (!earliest->range.end ||
                                (part->date && (!earliest->date || part->date < earliest->date))))
            earliest = part;
    return earliest;
}

static uint64_t shift_onto(const struct part *reference, const struct part *part)
{
    if (!part->range.end)
        return reference->range.start;
    if (!part->date)
        return 0;
    uint64_t later = ((uint64_t)part->date - reference->date) * SECOND;
    uint64_t shift = reference->range.start + later - part->range.start;
    return MIN(shift, -shift) <= SAME_CLOCK_SECONDS * SECOND ? 0 : shift;
}

static void align_clocks(struct merge *merge)
{
    const struct part *reference = earliest_part(merge);
    struct time_range range = reference->range;
    FOR_EACH (part, &merge->parts) {
        part->shift = shift_onto(reference, part);
        range.start = MIN(range.start, part->range.start + part->shift);
        range.end = MAX(range.end, part->range.end + part->shift);
    }
    if (reference->date)
        profile_set_integer(merge->merged, PROPERTY_DATE, reference->date);
    if (range.end) {
        profile_set_integer(merge->merged, PROPERTY_START, (int64_t)range.start);
        profile_set_integer(merge->merged, PROPERTY_END, (int64_t)range.end);
    }
}

static void keep_common_properties(struct merge *merge)
{
    // By attribute: how many of the parts, from the first on, have it as a property.
    AUTO_FREE size_t *holders = NEW_ARRAY(size_t, merge->merged->attributes.count);
    for (size_t i = 0; i < merge->parts.count; i++) {
        const struct part *part = &merge->parts.items[i];
        FOR_EACH (own, &part->profile->properties) {
            attribute_id property = part->ids[TABLE_ATTRIBUTES][*own];
            holders[property] += holders[property] == i;
            if (property && holders[property] == merge->parts.count)
                vector_push(&merge->merged->properties, property);
        }
    }
}

static void join_texts(struct merge *merge, const char *property)
{
    CLEANUP(string_table_deinit) struct string_table distinct = {0};
    FOR_EACH (part, &merge->parts) {
        const char *text = profile_get_text(part->profile, property);
        if (*text)
            string_table_intern(&distinct, text, strlen(text));
    }
    CLEANUP(buffer_deinit) struct buffer joined = {0};
    FOR_EACH (string, &distinct)
        buffer_format(&joined, "%s%s", joined.count ? "; " : "", string->text);
    if (joined.count)
        profile_set_text(merge->merged, property, buffer_string(&joined));
}

static void merge_properties(struct merge *merge)
{
    const struct part *first = merge->parts.items;
    keep_common_properties(merge);
    if (merge->parts.count > 1)
        profile_set_integer(merge->merged, PROPERTY_MERGED, (int64_t)merge->parts.count);
    join_texts(merge, PROPERTY_COMMAND);
    join_texts(merge, PROPERTY_METHOD);
    string_id metric = first->profile->metrics.items[profile_default_metric(first->profile)].name;
    profile_set_text(merge->merged, PROPERTY_DEFAULT_METRIC, profile_text(first->profile, metric));
}

static struct weight translate_weight(const struct profile *merged, const struct part *part,
                                      struct weight own)
{
    metric_id metric = part->ids[TABLE_METRICS][own.metric];
    uint64_t value = own.value;
    for (uint32_t decimals = part->profile->metrics.items[own.metric].decimals;
         decimals < merged->metrics.items[metric].decimals; decimals++)
        value *= 10;
    return (struct weight){metric, (int64_t)value};
}

// Sums add up anywhere, but two sources' snapshots on one track would replace each other.
static bool needs_own_track(const struct profile *profile, const struct fact *fact)
{
    for (uint32_t i = 0; i < fact->weight_count; i++)
        if (profile->metrics.items[fact->weights[i].metric].kind == METRIC_SNAPSHOT)
            return true;
    return fact->kind == FACT_SPAN || fact->kind == FACT_COUNTER;
}

static track_id translate_track(struct merge *merge, struct part *part, const struct fact *fact)
{
    if (fact->track || merge->parts.count == 1 || !needs_own_track(part->profile, fact))
        return part->ids[TABLE_TRACKS][fact->track];
    if (!part->own_track) {
        string_id name = profile_string(merge->merged, path_base_name(part->name));
        part->own_track =
            profile_add_track(merge->merged, (struct track){.kind = TRACK_PROCESS, .name = name});
    }
    return part->own_track;
}

static struct error *merge_facts(struct merge *merge, struct part *part)
{
    OWNED(scan) *scan = scan_create(part->profile, (struct scan_options){.kinds = SCAN_ALL});
    struct weight weights[FACT_MAX_WEIGHTS];
    for (const struct fact *own; (own = scan_next(scan));) {
        struct fact fact = *own;
        fact.time += part->shift;
        fact.track = translate_track(merge, part, own);
        fact.peer_track = part->ids[TABLE_TRACKS][own->peer_track];
        fact.stack = part->ids[TABLE_STACKS][own->stack];
        fact.peer_stack = part->ids[TABLE_STACKS][own->peer_stack];
        fact.name = part->ids[TABLE_STRINGS][own->name];
        fact.attributes = part->ids[TABLE_ATTRIBUTES][own->attributes];
        fact.weights = weights;
        for (uint32_t i = 0; i < own->weight_count; i++)
            weights[i] = translate_weight(merge->merged, part, own->weights[i]);
        profile_add(merge->merged, &fact);
    }
    profile_seal(merge->merged);
    return error_wrap(scan_outcome(scan), "cannot merge %s", part->name);
}

struct error *profile_merge(struct profile *merged, const struct merge_source *sources,
                            size_t count)
{
    if (!count)
        return NULL;
    CLEANUP(merge_deinit) struct merge merge = {merged};
    for (size_t i = 0; i < count; i++)
        add_part(&merge, &sources[i]);
    TRY(merge_all_metrics(&merge));
    FOR_EACH (part, &merge.parts)
        merge_tables(merged, part);
    merge_properties(&merge);
    align_clocks(&merge);
    FOR_EACH (part, &merge.parts)
        TRY(merge_facts(&merge, part));
    return NULL;
}
