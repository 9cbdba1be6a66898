// The body of a chunk of table rows.
#pragma once

#include "profile/schema.h"

// How many rows of each table are stored already.
struct row_counts {
    size_t of[TABLE_KINDS];
};

struct row_counts row_counts_of_empty_profile(void);

// Adds rows that are not stored yet, up to a size that fits a chunk, and counts them as stored.
// False if there were none.
bool rows_encode(const struct profile *profile, struct row_counts *stored, struct buffer *into);

struct row_decoder {
    struct profile *profile;
    size_t memory_left;                   // guards against a small file that unpacks to a huge one
    VECTOR(uint32_t) depths[TABLE_KINDS]; // by row, in the tables whose rows form chains
};

void row_decoder_deinit(struct row_decoder *decoder);
MUST_USE struct error *row_decoder_spend(struct row_decoder *decoder, size_t memory);
// Checks every row, so that no other code need distrust an ID.
MUST_USE struct error *rows_decode(struct row_decoder *decoder, struct bytes body);
