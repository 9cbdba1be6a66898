// The process's part of the shared memory: its page, and the rings that threads take.
// This code is linked into users' programs, so every name that leaves a file has a prefix.
#pragma once

#include <sonde/zones.h>

#include "wire/zones.h"

#define EXPORTED __attribute__((visibility("default")))

static inline struct zones_page *zones_page(void)
{
    return (struct zones_page *)sonde_zones_page_;
}

// Several libraries of a process may each hold this code, and the loader picks one copy of all
// that is exported. Going through this lets only that copy start.
EXPORTED void sonde_zones_start_(void);
// For sonde/control.h.
EXPORTED void sonde_zones_pause_(int is_paused);

void sonde_process_start(void);
// In the child of a fork.
void sonde_process_restart(void);
// NULL if no more can be made.
struct zone_ring *sonde_process_take_ring(void);
void sonde_process_forget_sites(void);
// Stops recording if the recorder has died.
void sonde_process_check_recorder(void);
