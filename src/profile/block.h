// A run of facts, encoded column by column: a few bytes each, and fewer once compressed.
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"
#include "profile/fact.h"

#define BLOCK_MAX_FACTS 65536

// The order is the file format's.
enum fact_column {
    FACT_SHAPE, // the kind, the number of weights, and which optional columns have a value
    FACT_TIME,
    FACT_TRACK,
    FACT_METRIC,
    FACT_VALUE,
    FACT_STACK,
    FACT_FIRST_OPTIONAL = FACT_STACK,
    FACT_DURATION,
    FACT_NAME,
    FACT_ATTRIBUTES,
    FACT_PEER_TRACK,
    FACT_PEER_STACK,
    FACT_LOW,
    FACT_HIGH,
    FACT_COLUMNS,
};

struct block {
    uint32_t clock;
    uint32_t fact_count;
    uint32_t kinds;                 // a bit for each enum fact_kind in it
    uint64_t first_time, last_time; // the earliest start and the latest end
    struct bytes tracks;            // those that its facts are on, as LEB128 numbers
    struct bytes columns;
    size_t unpacked_size; // if not 0, `columns` is compressed
    void *storage;        // what the block owns, if it is not part of a file
};

struct blocks {
    VECTOR_FIELDS(struct block);
};

void blocks_deinit(struct blocks *blocks);

struct block_encoder {
    struct block block;
    struct buffer columns[FACT_COLUMNS], tracks;
    VECTOR(uint32_t) track_listed_in; // by track: the number of the last block that listed it
    uint32_t sealed_count;
    uint64_t time;
    stack_id stack;
};

void block_encoder_deinit(struct block_encoder *encoder);
void block_encoder_add(struct block_encoder *encoder, const struct fact *fact);
struct block block_encoder_seal(struct block_encoder *encoder);

// The sizes of the tables that facts refer to.
struct fact_limits {
    size_t strings, stacks, tracks, metrics, attributes;
};

struct block_decoder {
    struct cursor columns[FACT_COLUMNS];
    struct fact_limits limits;
    uint64_t time, stack;
};

void block_decoder_init(struct block_decoder *decoder, struct bytes unpacked_columns,
                        struct fact_limits limits);
// False if the block is damaged. `weights` has room for FACT_MAX_WEIGHTS.
// A fact of a later release's kind gets a kind of FACT_KINDS or more.
bool block_decoder_next(struct block_decoder *decoder, struct fact *fact, struct weight *weights);
