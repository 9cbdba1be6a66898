// Merges batches of facts, which may overlap and be out of order, into one stream by time.
#pragma once

#include "profile/block.h"

struct time_order {
    VECTOR(struct sorted_run *) heap; // the run with the earliest fact is first
    struct sorted_run *spare;         // the last that was used up: fresh memory is slow
    uint64_t rival_time;              // no other run has a fact before this
    size_t memory;                    // that waiting facts take up
};

void time_order_deinit(struct time_order *order);

// These two return the earliest fact, or NULL if none is left.

// Takes the facts, and leaves `batch` empty. Facts of equal time and duration keep the order of
// their batch, and of the batches' ranks.
const struct fact *time_order_add(struct time_order *order, struct facts *batch, size_t rank);
// Drops the earliest fact.
const struct fact *time_order_advance(struct time_order *order);

// That of the batch that the earliest fact came from. There must be one.
size_t time_order_earliest_rank(const struct time_order *order);
