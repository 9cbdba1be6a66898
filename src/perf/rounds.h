// Puts the records of a perf.data file into time order.
//
// perf empties the buffers of all CPUs in rounds. No record of the next round is earlier than the
// latest of the round before this one, so only two rounds are ever held.
#pragma once

#include "base/buffer.h"

// A round that grows past either is ended early.
#define ROUND_MAX_RECORDS (2 * MIB)
#define ROUND_MAX_COPIED (256 * MIB)

struct rounds {
    void (*deliver)(void *context, struct bytes record);
    void *context;

    VECTOR(struct waiting_record) waiting;
    size_t held_over; // of those, from the round before
    struct buffer copies[2];
    uint64_t number;
    uint64_t latest, latest_before;
};

void rounds_deinit(struct rounds *rounds);
// The record is copied, unless it `stays` where it is.
void rounds_add(struct rounds *rounds, struct bytes record, uint64_t time, bool stays);
// Delivers what nothing can precede any more. Twice in a row, it delivers everything.
void rounds_end(struct rounds *rounds);
