// What the zones of all processes share on their way into the profile: their clock, their names,
// and the count of what went wrong.
#pragma once

#include "collect/ticks.h"
#include "machine/machine.h"
#include "wire/zones.h"

enum mishap {
    MISHAP_DROPPED_ZONE,
    MISHAP_DROPPED_EVENT,
    MISHAP_NO_RING,
    MISHAP_TOO_MANY_RANGES,
    MISHAP_UNMATCHED_END,
    MISHAP_UNMATCHED_FREE,
    MISHAP_TOO_MANY_TEXTS,
    MISHAP_PLOT_VALUE,
    MISHAP_DAMAGE,
    MISHAPS,
};

struct zone_sink {
    struct machine *machine;
    struct profile *profile;
    struct ticks ticks;
    uint64_t first_ticks;      // no mark is older
    uint64_t mishaps[MISHAPS]; // not stored yet
    uint64_t stalled;          // the time that threads have waited for room
    uint64_t dropped;          // zones and other events, in all
    size_t text_memory;
    TABLE(struct function_source) functions;
};

struct zone_label {
    string_id name;
    attribute_id attributes;
};

void zone_sink_init(struct zone_sink *sink, struct machine *machine, struct profile *profile);
void zone_sink_deinit(struct zone_sink *sink);
// For mishaps that the program counts: it has `total`, of which `*counted` are known.
void zone_sink_count(struct zone_sink *sink, enum mishap kind, uint64_t total, uint64_t *counted);
void zone_sink_store_mishaps(struct zone_sink *sink);
void zone_sink_finish(struct zone_sink *sink);

// A string of the program's. Past a limit on those that differ, it is a placeholder.
string_id zone_sink_text(struct zone_sink *sink, const char *text);
// Each returns the list with one more attribute. The colour 0 adds none.
attribute_id zone_sink_add_text(struct zone_sink *sink, attribute_id list, const char *text);
attribute_id zone_sink_add_colour(struct zone_sink *sink, attribute_id list, uint64_t colour);
// From the description of a site. `text` ends in three NULs at least.
struct zone_label zone_sink_label(struct zone_sink *sink, const struct zone_record *record,
                                  const char *text);
