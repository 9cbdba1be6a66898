// The Firefox Profiler's processed format, in which each thread has tables of its own, stored
// column by column. The profiler upgrades this version to its current one as it loads it.
#pragma once

#include "base/json.h"
#include "formats/timeline.h"

enum firefox_category {
    FIREFOX_OTHER,
    FIREFOX_USER,
    FIREFOX_KERNEL,
};

struct firefox_marker {
    uint64_t time, duration;
    string_id name;
};

struct firefox_markers {
    VECTOR_FIELDS(struct firefox_marker);
};

struct firefox_exporter {
    struct profile *profile;
    const struct metric *metric;
    struct timeline timeline;
    VECTOR(struct firefox_markers) markers; // by track
    uint32_t *numbers;
    uint64_t start, interval;
    struct json json;
    // By node: its stack in the thread for which it was last looked up.
    VECTOR(struct known_node {
        const struct steps *owner;
        uint32_t stack;
    }) known;
};

void firefox_write_thread(struct firefox_exporter *exporter, track_id track);
