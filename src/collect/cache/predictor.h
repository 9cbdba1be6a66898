// A branch predictor. Conditional branches have two-bit counters, chosen by the branch's address
// and the latest outcomes (gshare). Indirect ones are expected to go where they last went after
// the same few targets.
#pragma once

#include "collect/cache/block_lists.h"
#include "collect/cache/ledger.h"

#define PREDICTOR_COUNTER_BITS 14
#define PREDICTOR_TARGET_BITS 12

// Zeroed, it has seen nothing.
struct predictor {
    uint8_t counters[1 << PREDICTOR_COUNTER_BITS];
    uint32_t targets[1 << PREDICTOR_TARGET_BITS];
    uint32_t outcomes, route;
    struct traced_block last; // where it went shows only in the next block
};

// It uses up the lists of branches.
void predictor_run(struct predictor *predictor, struct block_lists *lists, struct ledger *ledger);
