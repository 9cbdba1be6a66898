// Simulates caches and branches on a thread of its own, from the traces that the target's threads
// write. Each of those has a core to itself, and those of one process share the last level.
#pragma once

#include "collect/cache/geometry.h"
#include "collect/cache/ledger.h"
#include "wire/accesses.h"

struct simulator;

// `settings` are for the tool in the target.
MUST_USE struct error *simulator_create(const struct cache_geometry *geometry,
                                        struct trace_settings *settings,
                                        struct simulator **simulator);
void simulator_destroy(struct simulator *simulator);

// Takes what is left of the traces, and stops.
const struct ledger *simulator_finish(struct simulator *simulator);
