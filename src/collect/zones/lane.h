// Reads one ring. The program can overwrite it at any time, so nothing in it is trusted.
#pragma once

#include <sched.h>

#include "collect/zones/commons.h"
#include "profile/nest.h"

// What the lanes of one process share.
struct lane_owner {
    pid_t pid;
    bool has_own_tids; // it is in another PID namespace
    uint32_t session;
    struct commons commons;
};

struct lane {
    struct lane_owner *owner;
    struct zone_ring *ring;
    uint64_t tail, seen_head;
    uint64_t dropped_zones, dropped_events; // that are counted already
    struct nest nest;                       // its track is 0 while no thread has joined
    string_id thread_name;
    uint32_t cpu; // where the thread has marked many zones, as of `sighted_at`
    uint64_t sighted_at;
    struct zone_label labels[RING_SITE_SLOTS];
};

void lane_deinit(struct lane *lane);
// Notes how far the ring is written. Adds the thread's CPU to `busy` if it marks many zones.
void lane_look(struct lane *lane, uint64_t now, cpu_set_t *busy);
// Passes over all that the ring holds.
void lane_skip(struct lane *lane);
// Reads up to `seen_head`, and returns how many words that were.
uint64_t lane_drain(struct lane *lane);
// Stores the zones that have ended.
void lane_flush(struct lane *lane);
// The thread is gone, or is no longer followed.
void lane_leave(struct lane *lane, uint64_t time);
