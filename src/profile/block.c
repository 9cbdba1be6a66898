#include "profile/block.h"

#include <assert.h>

#define KIND_BITS 4
#define WEIGHT_COUNT_BITS 6
#define PRESENT(column) (1U << (KIND_BITS + WEIGHT_COUNT_BITS + (column)-FACT_FIRST_OPTIONAL))

void blocks_deinit(struct blocks *blocks)
{
    FOR_EACH (block, blocks)
        free(block->storage);
    vector_deinit(blocks);
}

void block_encoder_deinit(struct block_encoder *encoder)
{
    for (size_t i = 0; i < FACT_COLUMNS; i++)
        buffer_deinit(&encoder->columns[i]);
    buffer_deinit(&encoder->tracks);
    vector_deinit(&encoder->track_listed_in);
}

static void extend_summary(struct block_encoder *encoder, const struct fact *fact)
{
    struct block *block = &encoder->block;
    block->first_time = block->fact_count++ ? MIN(block->first_time, fact->time) : fact->time;
    block->last_time = MAX(block->last_time, fact->time + fact->duration);
    block->kinds |= 1U << fact->kind;
    vector_extend(&encoder->track_listed_in, fact->track + 1);
    if (encoder->track_listed_in.items[fact->track] != encoder->sealed_count + 1) {
        encoder->track_listed_in.items[fact->track] = encoder->sealed_count + 1;
        buffer_add_uleb(&encoder->tracks, fact->track);
    }
}

static inline uint32_t add_optional(struct block_encoder *encoder, enum fact_column column,
                                    uint64_t value)
{
    if (!value)
        return 0;
    buffer_add_sleb(&encoder->columns[column], (int64_t)value);
    return PRESENT(column);
}

void block_encoder_add(struct block_encoder *encoder, const struct fact *fact)
{
    assert(fact->weight_count <= FACT_MAX_WEIGHTS);
    struct buffer *columns = encoder->columns;
    extend_summary(encoder, fact);
    buffer_add_sleb(&columns[FACT_TIME], (int64_t)(fact->time - encoder->time));
    buffer_add_uleb(&columns[FACT_TRACK], fact->track);
    for (uint32_t i = 0; i < fact->weight_count; i++) {
        buffer_add_uleb(&columns[FACT_METRIC], fact->weights[i].metric);
        buffer_add_sleb(&columns[FACT_VALUE], fact->weights[i].value);
    }
    buffer_add_uleb(&columns[FACT_SHAPE],
                    fact->kind | fact->weight_count << KIND_BITS |
                        add_optional(encoder, FACT_STACK, (uint64_t)fact->stack - encoder->stack) |
                        add_optional(encoder, FACT_DURATION, fact->duration) |
                        add_optional(encoder, FACT_NAME, fact->name) |
                        add_optional(encoder, FACT_ATTRIBUTES, fact->attributes) |
                        add_optional(encoder, FACT_PEER_TRACK, fact->peer_track) |
                        add_optional(encoder, FACT_PEER_STACK, fact->peer_stack) |
                        add_optional(encoder, FACT_LOW, fact->low) |
                        add_optional(encoder, FACT_HIGH, fact->high));
    encoder->time = fact->time;
    encoder->stack = fact->stack;
}

struct block block_encoder_seal(struct block_encoder *encoder)
{
    size_t tracks_size = encoder->tracks.count, size = tracks_size;
    for (size_t i = 0; i < FACT_COLUMNS; i++)
        size += 10 + encoder->columns[i].count;
    struct buffer storage = {0};
    vector_reserve(&storage, size);
    buffer_add(&storage, encoder->tracks.items, tracks_size);
    for (size_t i = 0; i < FACT_COLUMNS; i++) {
        buffer_add_uleb(&storage, encoder->columns[i].count);
        buffer_add(&storage, encoder->columns[i].items, encoder->columns[i].count);
        encoder->columns[i].count = 0;
    }
    struct block block = encoder->block;
    block.storage = storage.items;
    block.tracks = (struct bytes){storage.items, tracks_size};
    block.columns = (struct bytes){storage.items + tracks_size, storage.count - tracks_size};

    encoder->block = (struct block){.clock = block.clock};
    encoder->tracks.count = encoder->time = encoder->stack = 0;
    encoder->sealed_count++;
    return block;
}

void block_decoder_init(struct block_decoder *decoder, struct bytes unpacked_columns,
                        struct fact_limits limits)
{
    *decoder = (struct block_decoder){.limits = limits};
    struct cursor all = cursor_over(unpacked_columns);
    for (size_t i = 0; i < FACT_COLUMNS; i++)
        decoder->columns[i] = cursor_split(&all, cursor_uleb(&all));
}

static inline uint64_t next_optional(struct block_decoder *decoder, uint64_t shape,
                                     enum fact_column column, bool *damaged)
{
    if (!(shape & PRESENT(column)))
        return 0;
    uint64_t value = cursor_sleb(&decoder->columns[column]);
    *damaged |= decoder->columns[column].failed;
    return value;
}

static inline uint32_t checked_id(uint64_t id, size_t limit, bool *damaged)
{
    *damaged |= id >= limit;
    return id;
}

static bool decode_rare_fields(struct block_decoder *decoder, uint64_t shape, struct fact *fact)
{
    const struct fact_limits *limits = &decoder->limits;
    bool damaged = false;
#define NEXT(column) next_optional(decoder, shape, column, &damaged)
    fact->duration = NEXT(FACT_DURATION);
    fact->name = checked_id(NEXT(FACT_NAME), limits->strings, &damaged);
    fact->attributes = checked_id(NEXT(FACT_ATTRIBUTES), limits->attributes, &damaged);
    fact->peer_track = checked_id(NEXT(FACT_PEER_TRACK), limits->tracks, &damaged);
    fact->peer_stack = checked_id(NEXT(FACT_PEER_STACK), limits->stacks, &damaged);
    fact->low = (int64_t)NEXT(FACT_LOW);
    fact->high = (int64_t)NEXT(FACT_HIGH);
#undef NEXT
    return !damaged;
}

bool block_decoder_next(struct block_decoder *decoder, struct fact *fact, struct weight *weights)
{
    struct cursor *columns = decoder->columns;
    const struct fact_limits *limits = &decoder->limits;
    bool damaged = false;
    uint64_t shape = cursor_uleb(&columns[FACT_SHAPE]);
    decoder->time += cursor_sleb(&columns[FACT_TIME]);
    decoder->stack += next_optional(decoder, shape, FACT_STACK, &damaged);
    *fact = (struct fact){
        .kind = shape & ((1U << KIND_BITS) - 1),
        .time = decoder->time,
        .weight_count = shape >> KIND_BITS & FACT_MAX_WEIGHTS,
        .weights = weights,
    };
    fact->track = checked_id(cursor_uleb(&columns[FACT_TRACK]), limits->tracks, &damaged);
    fact->stack = checked_id(decoder->stack, limits->stacks, &damaged);
    for (uint32_t i = 0; i < fact->weight_count; i++) {
        weights[i].metric =
            checked_id(cursor_uleb(&columns[FACT_METRIC]), limits->metrics, &damaged);
        weights[i].value = cursor_sleb(&columns[FACT_VALUE]);
    }
    for (size_t i = 0; i < FACT_FIRST_OPTIONAL; i++)
        damaged |= columns[i].failed;
    return !damaged && (shape < PRESENT(FACT_DURATION) || decode_rare_fields(decoder, shape, fact));
}
