#include "profile/block.h"

#include <assert.h>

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
    free(encoder->recollection);
}

static void extend_summary(struct block_encoder *encoder, const struct fact *fact)
{
    struct block *block = &encoder->block;
    block->first_time = block->fact_count++ ? MIN(block->first_time, fact->time) : fact->time;
    block->last_time = MAX(block->last_time, fact_end(fact));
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
    return SHAPE_HAS(column);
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
                    fact->kind | fact->weight_count << SHAPE_KIND_BITS |
                        add_optional(encoder, FACT_STACK, (uint64_t)fact->stack - encoder->stack) |
                        add_optional(encoder, FACT_DURATION, fact_end(fact) - fact->time) |
                        add_optional(encoder, FACT_NAME, fact->name) |
                        add_optional(encoder, FACT_ATTRIBUTES, fact->attributes) |
                        add_optional(encoder, FACT_PEER_TRACK, fact->peer_track) |
                        add_optional(encoder, FACT_PEER_STACK, fact->peer_stack) |
                        add_optional(encoder, FACT_LOW, fact->low) |
                        add_optional(encoder, FACT_HIGH, fact->high));
    encoder->time = fact->time;
    encoder->stack = fact->stack;
}

static uint8_t *open_column(struct buffer *column, size_t count)
{
    vector_reserve(column, count * LEB128_MAX_SIZE);
    return column->items + column->count;
}

static void close_column(struct buffer *column, const uint8_t *end)
{
    column->count = end - column->items;
}

static void repeat_in_column(struct buffer *column, uint64_t value, size_t count)
{
    uint8_t *start = open_column(column, count);
    size_t done = put_uleb(start, value) - start, size = done * count;
    for (; done < size; done *= 2)
        memcpy(start + done, start, MIN(done, size - done));
    column->count += size;
}

// Zeros are written out, so that the loop has little to decide.
void block_encoder_add_spans(struct block_encoder *encoder, track_id track,
                             const struct span *spans, size_t count)
{
    struct buffer *columns = encoder->columns;
    const uint32_t shape = FACT_SPAN | SHAPE_RECALLS | SHAPE_HAS(FACT_DURATION) |
                           SHAPE_HAS(FACT_NAME) | SHAPE_HAS(FACT_ATTRIBUTES);
    uint8_t *shapes = open_column(&columns[FACT_SHAPE], count);
    uint8_t *times = open_column(&columns[FACT_TIME], count);
    uint8_t *durations = open_column(&columns[FACT_DURATION], count);
    uint8_t *names = open_column(&columns[FACT_NAME], count);
    uint8_t *attributes = open_column(&columns[FACT_ATTRIBUTES], count);
    uint64_t time = encoder->time, end = UINT64_MAX, first = UINT64_MAX, last = 0;
    size_t added = 0;
    encoder->recollection = encoder->recollection ?: NEW(struct recollection);
    struct recollection *recollection = encoder->recollection;
    uint64_t name = recollection->name;
    for (size_t i = 0; i < count; i++) {
        struct span span = spans[i];
        if (span.duration == SPAN_OMITTED)
            continue;
        bool follows = span.time >= end;
        shapes = follows ? put_uleb(shapes, shape | SHAPE_FOLLOWS) : put_uleb(shapes, shape);
        times = put_sleb(times, (int64_t)(span.time - (follows ? end : time)));
        struct recalled *recalled = &recollection->by_name[span.name % RECALLED_NAMES];
        durations = put_sleb(durations, (int64_t)(span.duration - recalled->duration));
        names = put_sleb(names, (int64_t)(span.name - name));
        attributes = put_sleb(attributes, (int64_t)(span.attributes - recalled->attributes));
        *recalled = (struct recalled){span.duration, span.attributes};
        name = span.name;
        time = span.time;
        first = MIN(first, time);
        end = time + span.duration;
        last = MAX(last, end);
        added++;
    }
    if (!added)
        return;
    close_column(&columns[FACT_SHAPE], shapes);
    close_column(&columns[FACT_TIME], times);
    close_column(&columns[FACT_DURATION], durations);
    close_column(&columns[FACT_NAME], names);
    close_column(&columns[FACT_ATTRIBUTES], attributes);
    repeat_in_column(&columns[FACT_TRACK], track, added);
    extend_summary(encoder, &(struct fact){FACT_SPAN, track, first, last - first});
    encoder->block.fact_count += added - 1;
    encoder->time = time;
    recollection->name = name;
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
    free(TAKE(encoder->recollection));
    encoder->sealed_count++;
    return block;
}
