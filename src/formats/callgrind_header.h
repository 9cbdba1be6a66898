// The `key: value` lines of a Callgrind file, which say how to read the cost lines after them.
#pragma once

#include "formats/callgrind.h"
#include "formats/threads.h"

enum subposition {
    POSITION_ADDRESS,
    POSITION_BLOCK,
    POSITION_LINE,
    POSITION_KINDS,
};

struct callgrind_header {
    struct profile *profile;
    bool has_position[POSITION_KINDS];
    metric_id events[CALLGRIND_MAX_EVENTS];
    size_t event_count;

    struct threads threads;
    struct thread_key process;
    track_id track;

    bool has_version, has_command, awaits_totals;
    uint64_t total; // of the first event, since the last line of totals
};

// Leaves the value in `line`. False if it is no such line.
bool callgrind_take_key(struct slice *line, struct slice *key);
// Keys that mean nothing here, such as `desc`, are passed over.
MUST_USE struct error *callgrind_header_read(struct callgrind_header *header, struct slice key,
                                             struct slice value);
// At the end of the file.
MUST_USE struct error *callgrind_header_finish(const struct callgrind_header *header);

static inline bool callgrind_is_cachegrind(const struct callgrind_header *header)
{
    return header->has_command && !header->has_version;
}

static inline bool callgrind_take_number(struct slice *text, uint64_t *number)
{
    bool found = slice_take(text, "0x") ? slice_take_number(text, 16, number)
                                        : slice_take_number(text, 10, number);
    return found && (slice_take_spaces(text) || slice_is_empty(*text));
}
