// Weights over time, in a bounded number of rows.
//
// Each sample has a row of its own until there are too many. From then on, those of one track and
// stack are added up in slices of time, which are made wider as often as needed. A range of whole
// slices stays exact.
#pragma once

#include "present/page/packet.h"
#include "profile/scan.h"

struct cell {
    uint64_t time, duration;
    track_id track;
    stack_id stack;
};

struct cell_values {
    VECTOR_FIELDS(int64_t);
};

struct cells {
    TABLE(struct cell) rows;
    VECTOR(struct cell_values) columns; // by metric, then by row
    const struct profile *profile;
    struct time_range window; // all cells lie in it
    size_t limit;
    uint64_t slice; // in ns, or 0
};

void cells_deinit(struct cells *cells);

void cells_add(struct cells *cells, struct cell cell, const struct weight *weights, size_t count);
// Adds all of `from`, with or without their stacks.
void cells_add_all(struct cells *cells, const struct cells *from, bool with_stacks);
// The narrowest slice that is used: a timeline has fewer pixels than there are of these.
uint64_t cells_finest_slice(const struct cells *cells);

// Adds the columns to the open object.
void cells_pack(const struct cells *cells, struct packet *packet, uint64_t origin);
