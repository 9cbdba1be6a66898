// One process with zones, as the recorder holds its memory.
#pragma once

#include "collect/zones/lane.h"

struct zone_client {
    struct lane_owner owner;
    int fd;
    ino_t inode;
    struct zones_page *page;
    uint64_t ring_capacity;
    VECTOR(struct lane *) lanes;
    uint64_t ringless_events; // that are counted already
    uint64_t last_alive;
    bool has_ended;
};

// NULL if that is not such memory, or if another recorder has it. The latter gets a note.
struct zone_client *zone_client_create(struct zone_sink *sink, pid_t pid, int fd,
                                       const struct zones_invitation *invitation);
// The process goes on with its zones switched off.
void zone_client_destroy(struct zone_client *client);
DEFINE_DESTROYER(zone_client)

void zone_client_set_paused(struct zone_client *client, bool is_paused);
// Notes how far each ring is written, and whether the process lives. See lane_look().
void zone_client_look(struct zone_client *client, uint64_t now, cpu_set_t *busy);
// Reads what the last look saw, which was at `horizon`. Returns the most words that a ring had.
uint64_t zone_client_drain(struct zone_client *client, uint64_t horizon);
void zone_client_flush(struct zone_client *client);
// Stores the rest, with the open zones marked as unfinished.
void zone_client_finish(struct zone_client *client);
