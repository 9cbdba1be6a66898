#include "present/page/packing.h"

#include <inttypes.h>

static void packing_deinit(struct packing *packing)
{
    study_deinit(&packing->study);
    FOR_EACH (omission, &packing->omissions)
        free(omission->text);
    vector_deinit(&packing->omissions);
}

void packing_omit(struct packing *packing, const char *remedy, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vector_push(&packing->omissions, {string_vformat(format, arguments), remedy});
    va_end(arguments);
}

static void add_value(struct buffer *into, const struct profile *profile,
                      const struct attribute *attribute)
{
    if (attribute->type == ATTRIBUTE_INTEGER)
        buffer_add_decimal(into, attribute->integer);
    else if (attribute->type == ATTRIBUTE_REAL)
        buffer_format(into, "%g", attribute->real);
    else
        buffer_add_string(into, profile_text(profile, attribute->string));
}

void packing_describe_one(struct buffer *into, const struct profile *profile,
                          const struct attribute *attribute)
{
    if (attribute->type == ATTRIBUTE_STACK)
        return;
    buffer_format(into, "%s%s=", into->count ? ", " : "", profile_text(profile, attribute->key));
    add_value(into, profile, attribute);
}

void packing_describe(struct buffer *into, const struct profile *profile, attribute_id list)
{
    for (; list; list = profile->attributes.items[list].next)
        packing_describe_one(into, profile, &profile->attributes.items[list]);
}

// The page's JSON parser keeps the last of a key, as the model does.
static void pack_properties(struct packet *packet, const struct profile *profile)
{
    json_begin_object(&packet->json, "properties");
    FOR_EACH (property, &profile->properties) {
        const struct attribute *attribute = &profile->attributes.items[*property];
        CLEANUP(buffer_deinit) struct buffer value = {0};
        add_value(&value, profile, attribute);
        if (*property)
            packet_text(packet, profile_text(profile, attribute->key), buffer_string(&value));
    }
    json_end_object(&packet->json);
}

static void pack_identity(struct packing *packing, const char *name, uint64_t duration)
{
    const struct profile *profile = packing->profile;
    struct json *json = &packing->packet->json;
    const char *command = profile_get_text(profile, PROPERTY_COMMAND);
    packet_text(packing->packet, "title", *command || !name ? command : name);
    packet_text(packing->packet, "name", name ? name : command);
    uint64_t traits[] = {packing->origin, duration, profile->functions.count, profile->stacks.count,
                         packing->study.total};
    AUTO_FREE char *fingerprint = string_format("%08" PRIx32, table_hash(traits, sizeof traits));
    json_string(json, "fingerprint", fingerprint);
    json_integer(json, "duration", (int64_t)duration);
    json_integer(json, "defaultMetric", packing->selection->metric);
    pack_properties(packing->packet, profile);
}

static void pack_note(struct packet *packet, const char *text, const char *remedy)
{
    json_begin_object(&packet->json, NULL);
    packet_text(packet, "text", text);
    packet_text(packet, "remedy", remedy);
    json_end_object(&packet->json);
}

static void pack_notes(struct packing *packing)
{
    const struct profile *profile = packing->profile;
    struct packet *packet = packing->packet;
    json_begin_array(&packet->json, "notes");
    FOR_EACH (note, &profile->notes)
        if (note->text)
            pack_note(packet, profile_text(profile, note->text),
                      profile_text(profile, note->remedy));
    json_end_array(&packet->json);
    json_begin_array(&packet->json, "omissions");
    FOR_EACH (omission, &packing->omissions)
        pack_note(packet, omission->text, omission->remedy);
    json_end_array(&packet->json);
    json_bool(&packet->json, "isAbridged", packing->is_abridged);
}

static void narrow(struct packing *packing, struct selection *selection,
                   const struct time_range *part)
{
    struct json *json = &packing->packet->json;
    json_begin_object(json, "part");
    json_integer(json, "from", (int64_t)part->start);
    json_integer(json, "until", (int64_t)part->end);
    json_end_object(json);
    selection->from = MAX(selection->from, packing->origin + part->start);
    selection->until = MIN(selection->until ?: UINT64_MAX, packing->origin + part->end);
}

struct error *pack_profile(struct packet *packet, struct page_source source,
                           struct page_options options, const struct time_range *part)
{
    struct selection selection = {.metric = profile_default_metric(source.profile)};
    if (source.selection)
        selection = *source.selection;
    selection.idle_apart = true;
    struct time_range whole = profile_time_range(source.profile);
    CLEANUP(packing_deinit)
    struct packing packing = {packet,
                              source.profile,
                              &selection,
                              .detail = options.detail ?: PAGE_USUAL_DETAIL,
                              .origin = whole.start,
                              .is_served = options.is_served};
    if (selection_is_narrowed(&selection) && options.live != PAGE_FOLLOWING)
        packing_omit(&packing, "", "the page holds only what the command line's filters chose");
    if (part)
        narrow(&packing, &selection, part);
    packing.window.start = MIN(MAX(whole.start, selection.from), whole.end);
    packing.window.end = MAX(MIN(whole.end, selection.until - 1), packing.window.start) + 1;

    if (options.live) {
        json_begin_object(&packet->json, "live");
        json_bool(&packet->json, "isFollowing", options.live == PAGE_FOLLOWING);
        json_bool(&packet->json, "hasEnded", profile_get_integer(source.profile, PROPERTY_END, 0));
        json_integer(&packet->json, "from", (int64_t)(packing.window.start - packing.origin));
        json_end_object(&packet->json);
    }
    TRY(study_init(&packing.study, source.profile, &selection));
    pack_identity(&packing, source.name, whole.end - whole.start);
    TRY(pack_report(&packing, source.name ?: ""));
    TRY(pack_samples(&packing));
    pack_tables(&packing);
    if (!part)
        TRY(pack_spans(&packing));
    TRY(pack_links(&packing));
    TRY(pack_series(&packing));
    TRY(pack_histograms(&packing));
    TRY(pack_faults(&packing));
    if (options.annotator && !options.is_served)
        pack_annotations(&packing, options.annotator);
    pack_notes(&packing);
    return NULL;
}
