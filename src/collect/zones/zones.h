// Collects the zones of the observed processes, on the sampler's thread.
//
// Each round is zone_collector_look(), the sampler's drain, and then zone_collector_drain(). In
// that order, the sampler knows every thread whose zones are read, and both use the same track for
// it.
#pragma once

#include "collect/sample/sampler.h"

struct zone_collector;

// On whole CPUs only a command is asked for its zones. With none it is NULL, which the rest accept.
struct zone_collector *zone_collector_create(const struct sampling *sampling,
                                             struct profile *profile);
void zone_collector_destroy(struct zone_collector *collector);

// The target's environment: `base`, or else sonde's own, with the way to the collector.
char *const *zone_collector_environment(struct zone_collector *collector, char *const *base,
                                        bool is_paused);

// These are called under the profile's lock.
void zone_collector_look(struct zone_collector *collector);
// Returns how long the next round may wait.
uint64_t zone_collector_drain(struct zone_collector *collector);
void zone_collector_set_paused(struct zone_collector *collector, bool is_paused);
// In the place of the last drain.
void zone_collector_finish(struct zone_collector *collector);
