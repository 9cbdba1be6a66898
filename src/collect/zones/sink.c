#include "collect/zones/sink.h"

#include <inttypes.h>

#include "base/text.h"

// Strings stay in memory for good, the recorder's and every reader's.
#define MOST_TEXT_MEMORY (128 * MIB)
#define MEMORY_BESIDE_TEXT 96
// A zone's texts are joined, and its other attributes are few.
#define LONGEST_JOINED_TEXT (4 * RECORD_MAX_TEXT)
#define STALL_WORTH_A_NOTE MILLISECOND

#define REMEDY_FEWER "mark fewer zones, or leave sonde a free CPU"

static const struct {
    const char *metric, *cause, *remedy;
} mishaps[MISHAPS] = {
    [MISHAP_DROPPED_ZONE] = {"zones", "sonde fell behind, or a signal handler interrupted a mark",
                             REMEDY_FEWER},
    [MISHAP_DROPPED_EVENT] = {"zone-events",
                              "sonde fell behind, or a signal handler interrupted a mark",
                              REMEDY_FEWER},
    [MISHAP_NO_RING] = {"zone-events", "a thread had no room for them",
                        "see `ulimit -v` and `ulimit -f`, and the limits in zones.md"},
    [MISHAP_TOO_MANY_RANGES] = {"ranges", "too many others were open",
                                "end each range that is started"},
    [MISHAP_UNMATCHED_END] = {"zone-ends", "they matched nothing that was open",
                              "end each zone once, on the thread that began it"},
    [MISHAP_UNMATCHED_FREE] = {"frees", "they matched no recorded allocation",
                               "memory from before the recording, or freed twice, does that"},
    [MISHAP_TOO_MANY_TEXTS] = {"texts", "the different ones exceed 128 MiB",
                               "put numbers into values and plots"},
    [MISHAP_PLOT_VALUE] = {"plot-values",
                           "they are no numbers, exceed 9e12, or are of too many plots",
                           "scale them down, and keep plots' names fixed"},
    [MISHAP_DAMAGE] = {"zone-buffers", "the program overwrote them",
                       "look for a write through a stray pointer"},
};

// The first site that took its name from a function of that name.
struct function_source {
    string_id function, source;
};

void zone_sink_init(struct zone_sink *sink, struct machine *machine, struct profile *profile)
{
    *sink = (struct zone_sink){machine, profile};
    ticks_init(&sink->ticks);
    sink->first_ticks = ticks_read(sink->ticks.uses_tsc);
}

void zone_sink_deinit(struct zone_sink *sink)
{
    table_deinit(&sink->functions);
}

void zone_sink_count(struct zone_sink *sink, enum mishap kind, uint64_t total, uint64_t *counted)
{
    // Nothing counts down, or faster than the clock.
    if (total - *counted <= sink->ticks.now.ticks - sink->first_ticks)
        sink->mishaps[kind] += total - *counted;
    else
        sink->mishaps[MISHAP_DAMAGE]++;
    *counted = total;
}

void zone_sink_store_mishaps(struct zone_sink *sink)
{
    struct profile *profile = sink->profile;
    for (enum mishap kind = 0; kind < MISHAPS; kind++) {
        if (!sink->mishaps[kind])
            continue;
        struct weight count = {profile_metric(profile, mishaps[kind].metric),
                               (int64_t)sink->mishaps[kind]};
        struct fact loss = {FACT_LOSS, .time = clock_now(), .weight_count = 1, .weights = &count};
        loss.name = profile_string(profile, mishaps[kind].cause);
        loss.attributes = profile_label(profile, 0, "remedy", mishaps[kind].remedy);
        profile_add(profile, &loss);
        sink->dropped += kind <= MISHAP_TOO_MANY_RANGES ? sink->mishaps[kind] : 0;
        sink->mishaps[kind] = 0;
    }
}

void zone_sink_finish(struct zone_sink *sink)
{
    zone_sink_store_mishaps(sink);
    AUTO_FREE char *dropped = string_format("%" PRIu64 " zones and other marks were dropped, so "
                                            "counts and totals are too low",
                                            sink->dropped);
    AUTO_FREE char *stalled = string_format("threads waited %.1f ms for sonde to take their zones",
                                            (double)sink->stalled / MILLISECOND);
    if (sink->dropped)
        profile_add_note(sink->profile, dropped, NULL);
    if (sink->stalled >= STALL_WORTH_A_NOTE)
        profile_add_note(sink->profile, stalled, REMEDY_FEWER);
}

string_id zone_sink_text(struct zone_sink *sink, const char *text)
{
    size_t length = strlen(text);
    string_id known = string_table_find(&sink->profile->strings, text, length);
    if (known != NOT_FOUND)
        return known;
    if (sink->text_memory > MOST_TEXT_MEMORY) {
        sink->mishaps[MISHAP_TOO_MANY_TEXTS]++;
        return profile_string(sink->profile, "[text left out]");
    }
    sink->text_memory += length + MEMORY_BESIDE_TEXT;
    return profile_substring(sink->profile, text, length);
}

// The list without its first attribute of that key. Those before it are few, and are added anew.
static attribute_id without(struct profile *profile, attribute_id list, const char *key)
{
    const struct attribute *unwanted = profile_find_attribute(profile, list, key);
    if (!unwanted)
        return list;
    attribute_id last = unwanted - profile->attributes.items, rest = unwanted->next;
    for (; list != last; list = profile->attributes.items[list].next) {
        struct attribute kept = profile->attributes.items[list];
        kept.next = rest;
        rest = table_intern(&profile->attributes, kept);
    }
    return rest;
}

attribute_id zone_sink_add_text(struct zone_sink *sink, attribute_id list, const char *text)
{
    struct profile *profile = sink->profile;
    const struct attribute *earlier = profile_find_attribute(profile, list, SPAN_TEXT);
    AUTO_FREE char *joined =
        earlier ? string_format("%s; %s", profile_text(profile, earlier->string), text) : NULL;
    if (joined && strlen(joined) > LONGEST_JOINED_TEXT)
        return list;
    string_id kept = zone_sink_text(sink, joined ?: text);
    return profile_label(profile, without(profile, list, SPAN_TEXT), SPAN_TEXT,
                         profile_text(profile, kept));
}

attribute_id zone_sink_add_colour(struct zone_sink *sink, attribute_id list, uint64_t colour)
{
    if (!colour)
        return list;
    return profile_integer(sink->profile, without(sink->profile, list, SPAN_COLOUR), SPAN_COLOUR,
                           (int64_t)(colour & 0xffffff));
}

// Methods of different classes share a name, such as `update`, and must not be added up.
static string_id name_of_function(struct zone_sink *sink, const char *function, string_id source)
{
    string_id name = zone_sink_text(sink, *function ? function : "[unnamed]");
    uint32_t first = table_intern_by(&sink->functions, function, {name, source});
    if (sink->functions.items[first].source == source)
        return name;
    AUTO_FREE char *qualified =
        string_format("%s (%s)", function, path_base_name(profile_text(sink->profile, source)));
    return zone_sink_text(sink, qualified);
}

struct zone_label zone_sink_label(struct zone_sink *sink, const struct zone_record *record,
                                  const char *text)
{
    const char *function = text + strlen(text) + 1, *file = function + strlen(function) + 1;
    AUTO_FREE char *place = *file ? string_format("%s:%u", file, (unsigned)record->first) : NULL;
    AUTO_FREE char *wait =
        record->kind == RECORD_WAIT_SITE ? string_format("[waiting for %s]", text) : NULL;
    string_id source = place ? zone_sink_text(sink, place) : 0;
    attribute_id list =
        place ? profile_label(sink->profile, 0, SPAN_SOURCE, profile_text(sink->profile, source))
              : 0;
    string_id name = wait || *text ? zone_sink_text(sink, wait ?: text)
                                   : name_of_function(sink, function, source);
    return (struct zone_label){name, zone_sink_add_colour(sink, list, record->second)};
}
