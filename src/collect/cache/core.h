// The simulated core of one thread: its first-level caches, its L2 and its branch predictor.
#pragma once

#include "collect/cache/cache.h"
#include "collect/cache/predictor.h"

struct core {
    struct cache first, second;
    struct cache *last; // its process's
    unsigned line_shift;
    // By slot of `first`: a bit for each byte of the line that was used (in a long line, for each
    // 64th), and the ledger's row that fetched it.
    uint64_t *used;
    uint32_t *fetchers;
    struct predictor *predictor;
    struct ledger *ledger;
};

void core_init(struct core *core, const struct cache_geometry *geometry, struct cache *last,
               struct ledger *ledger);
// Charges the unused bytes of the lines that are still there.
void core_deinit(struct core *core);

// The chunk may hold anything: the target can write to it.
void core_run(struct core *core, const struct trace_chunk *chunk);

// An access of at most ACCESS_MAX_SIZE bytes. If it spans lines, it is still at most one miss.
void core_access(struct core *core, enum access_kind kind, uint64_t address, unsigned size,
                 struct ledger_key key);
