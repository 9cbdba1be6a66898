// Joins what the simulator of caches and branches found to the translator's counts.
#pragma once

#include "collect/cache/simulator.h"
#include "collect/translate/counts.h"

// Stores the geometry, and defines the metrics, so that one that stays 0 is still there.
void simulation_describe(const struct cache_geometry *geometry, struct profile *profile);
void simulation_add_costs(const struct ledger *ledger, struct translated_counts *counts);
