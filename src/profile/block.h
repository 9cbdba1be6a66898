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

// The bits of a shape.
#define SHAPE_KIND_BITS 4
#define SHAPE_WEIGHT_COUNT_BITS 6
#define SHAPE_HAS(column)                                                                          \
    (1U << (SHAPE_KIND_BITS + SHAPE_WEIGHT_COUNT_BITS + (column)-FACT_FIRST_OPTIONAL))

// Its time counts from the previous fact's end. Zones follow each other after short gaps.
#define SHAPE_FOLLOWS SHAPE_HAS(FACT_COLUMNS)
// Its name, duration and attributes are differences from what `struct recollection` holds.
#define SHAPE_RECALLS (SHAPE_FOLLOWS << 1)

#define RECALLED_NAMES 1024

// Of the facts with SHAPE_RECALLS so far in a block. A zone is much like the last of its name.
struct recollection {
    uint64_t name;
    struct recalled {
        uint64_t duration, attributes;
    } by_name[RECALLED_NAMES];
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
    struct recollection *recollection; // NULL until the block has a use for it
};

void block_encoder_deinit(struct block_encoder *encoder);
void block_encoder_add(struct block_encoder *encoder, const struct fact *fact);
// They must fit into the block.
void block_encoder_add_spans(struct block_encoder *encoder, track_id track,
                             const struct span *spans, size_t count);
struct block block_encoder_seal(struct block_encoder *encoder);

// Decoded facts, and the weights that they point to.
struct facts {
    VECTOR_FIELDS(struct fact);
    VECTOR(struct weight) weights;
};

void facts_deinit(struct facts *facts);

// The sizes of the tables that facts refer to.
struct fact_limits {
    size_t strings, stacks, tracks, metrics, attributes;
};

struct block_decoder {
    const struct block *block;
    struct fact_limits limits;
    struct cursor columns[FACT_COLUMNS];
    uint64_t time, duration, stack;
    uint32_t facts_left;
    struct recollection recollection;
};

void block_decoder_init(struct block_decoder *decoder, const struct block *block,
                        struct bytes unpacked_columns, struct fact_limits limits);
// Replaces what `into` holds with the next facts, `count` at most. False if one is damaged:
// its IDs lie outside the tables, or its time outside the block's. A fact of a later release's
// kind gets a kind of FACT_KINDS or more.
bool block_decoder_read(struct block_decoder *decoder, uint32_t count, struct facts *into);
