// What the threads of a process mark in common: frames, plots, pools of memory and NVTX's ranges.
// One thread may end what another began, so these events are sorted by time first.
#pragma once

#include "collect/zones/sink.h"

struct common_event {
    uint64_t time, order;
    track_id thread;
    string_id name;
    struct zone_record record;
};

struct commons {
    struct zone_sink *sink;
    track_id process;
    uint64_t event_count;
    VECTOR(struct common_event) waiting;
    TABLE(struct frame_set) frame_sets;
    TABLE(struct plot) plots;
    TABLE(struct pool) pools;
    struct id_map ranges; // those that are open
    VECTOR(struct range_row) range_rows;
};

void commons_deinit(struct commons *commons);
void commons_add(struct commons *commons, struct common_event event);
// Stores the events before that time, which no later one may precede.
void commons_settle(struct commons *commons, uint64_t until);
// Stores the rest, and cuts off the ranges that are open.
void commons_finish(struct commons *commons, uint64_t time);
