// What a perf.data file says about its records: the events, the machine and the build IDs.
// A file has these in sections around its records; a pipe has them in records of their own.
#pragma once

#include "base/id_map.h"
#include "base/string_table.h"
#include "perf/record.h"

#define LAYOUT_MAX_EVENTS 16384

// The records that perf itself adds to the kernel's.
enum {
    RECORD_FIRST_OF_PERF = 64,
    RECORD_ATTRIBUTES = 64,
    RECORD_TRACING_DATA = 66,
    RECORD_BUILD_ID = 67,
    RECORD_FINISHED_ROUND = 68,
    RECORD_AUXTRACE = 71,
    RECORD_EVENT_UPDATE = 78,
    RECORD_FEATURE = 80,
    RECORD_COMPRESSED = 81,
    RECORD_COMPRESSED_PADDED = 83,
};

struct perf_event {
    struct perf_event_attr attributes;
    const char *name; // NULL if the file does not say
};

// Strings that the file does not have are NULL.
struct layout {
    VECTOR(struct perf_event *) events;
    struct id_map events_by_id;
    const char *host, *release, *architecture, *command;
    uint32_t cpus;
    uint64_t wall_time, wall_time_on_clock; // one moment, in ns since 1970 and as records tell it
    struct string_table paths;
    VECTOR(const char *) build_ids; // by path
    struct arena storage;
};

void layout_deinit(struct layout *layout);

bool layout_recognises(struct bytes start);
// The size of a pipe's header if it starts with one, and else 0.
size_t layout_pipe_header_size(struct bytes start);

struct layout_data {
    struct bytes records;
    bool is_cut_short;
};

// Reads a whole file that is not a pipe's.
MUST_USE struct error *layout_read_file(struct layout *layout, struct bytes file,
                                        struct layout_data *data);
// Learns from one of perf's own records, and passes over those that tell nothing.
MUST_USE struct error *layout_read_record(struct layout *layout, struct bytes record);

// Decodes one of the kernel's records. Returns its event, or NULL if it is damaged.
const struct perf_event *layout_decode(const struct layout *layout, struct bytes bytes,
                                       struct record *record);
// "" if the file lists none for the path, or several.
const char *layout_build_id(const struct layout *layout, const char *path);
