#include "formats/exporting.h"

#include "base/text.h"

// Above the kernel's highest PID.
#define FIRST_INVENTED_NUMBER (1U << 23)

struct error *export_no_weight(const struct profile *profile, metric_id metric)
{
    if (!metric)
        return error_create("it has no samples");
    return error_create("no sample has any '%s'; choose another with --metric",
                        profile_text(profile, profile->metrics.items[metric].name));
}

struct error *export_metrics(struct metric_list *metrics, const struct profile *profile,
                             const struct weights *weights, metric_id chosen, size_t limit)
{
    if (!weights_have(weights, chosen))
        return export_no_weight(profile, chosen);
    vector_push(metrics, chosen);
    for (metric_id metric = 1; metric < profile->metrics.count && metrics->count < limit; metric++)
        if (metric != chosen && weights_have(weights, metric))
            vector_push(metrics, metric);
    return NULL;
}

void export_add_parts_suffix(struct buffer *name, const struct profile *profile, metric_id metric)
{
    uint32_t decimals = profile->metrics.items[metric].decimals;
    if (decimals)
        buffer_format(name, "/1%0*d", (int)decimals, 0);
}

void export_add_event_name(struct buffer *into, const struct profile *profile, metric_id metric)
{
    size_t start = into->count;
    export_add_text(into, profile_text(profile, profile->metrics.items[metric].name));
    for (size_t i = start; i < into->count; i++)
        if (into->items[i] == ' ')
            into->items[i] = '_';
    export_add_parts_suffix(into, profile, metric);
}

void export_add_fixed(struct buffer *into, int64_t value, unsigned decimals)
{
    uint64_t size = value < 0 ? -(uint64_t)value : (uint64_t)value;
    for (; decimals && size % 10 == 0; decimals--)
        size /= 10;
    char text[48], *end = text + sizeof text, *start = end;
    for (unsigned digits = 0; size || digits <= decimals; digits++, size /= 10) {
        if (digits && digits == decimals)
            *--start = '.';
        *--start = (char)('0' + size % 10);
    }
    if (value < 0)
        *--start = '-';
    buffer_add(into, start, end - start);
}

void export_add_text(struct buffer *into, const char *text)
{
    text_escape(into, text, strlen(text), TEXT_PLAIN);
}

string_id *export_function_files(const struct profile *profile)
{
    string_id *files = NEW_ARRAY(string_id, profile->functions.count);
    for (function_id id = 0; id < profile->functions.count; id++)
        files[id] = profile->functions.items[id].file;
    FOR_EACH (site, &profile->sites)
        if (!files[site->function])
            files[site->function] = site->file;
    return files;
}

track_id export_process_of(const struct profile *profile, track_id track)
{
    const struct track *tracks = profile->tracks.items;
    while (tracks[track].kind != TRACK_PROCESS && tracks[track].parent)
        track = tracks[track].parent;
    return track;
}

uint32_t *export_track_numbers(const struct profile *profile)
{
    uint32_t *numbers = NEW_ARRAY(uint32_t, profile->tracks.count);
    AUTO_TABLE(struct taken_number {
        uint32_t kind;
        uint32_t number;
    }) taken = {0};
    uint32_t invented = FIRST_INVENTED_NUMBER;
    for (track_id id = 0; id < profile->tracks.count; id++) {
        const struct track *track = &profile->tracks.items[id];
        bool is_real =
            track->number && (track->kind == TRACK_PROCESS || track->kind == TRACK_THREAD);
        uint32_t kind = track->kind == TRACK_PROCESS;
        numbers[id] = is_real ? track->number : invented++;
        for (size_t before = taken.count; table_intern(&taken, {kind, numbers[id]}) < before;)
            numbers[id] = invented++;
    }
    return numbers;
}

const char *export_title(const struct profile *profile)
{
    const char *command = profile_get_text(profile, PROPERTY_COMMAND);
    return *command ? command : "sonde";
}
