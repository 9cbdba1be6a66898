#include "profile/block.h"

#define LEB128_STOP_BITS UINT64_C(0x8080808080808080)

void facts_deinit(struct facts *facts)
{
    vector_deinit(facts);
    vector_deinit(&facts->weights);
}

void block_decoder_init(struct block_decoder *decoder, const struct block *block,
                        struct bytes unpacked_columns, struct fact_limits limits)
{
    *decoder = (struct block_decoder){block, limits, .facts_left = block->fact_count};
    struct cursor all = cursor_over(unpacked_columns);
    for (size_t i = 0; i < FACT_COLUMNS; i++)
        decoder->columns[i] = cursor_split(&all, cursor_uleb(&all));
}

// For columns whose numbers vary in length at random, where the loop of cursor_sleb() would be
// mispredicted. This reads any number of up to eight bytes without a branch on its length.
static inline int64_t next_varied(struct cursor *column)
{
    uint64_t word = LEB128_STOP_BITS;
    if (LIKELY(cursor_left(column) >= sizeof word))
        memcpy(&word, column->at, sizeof word);
    if (UNLIKELY(!(~word & LEB128_STOP_BITS)))
        return cursor_sleb(column);
    unsigned length = __builtin_ctzll(~word & LEB128_STOP_BITS) / 8 + 1;
    column->at += length;
    word = (word & 0x007f007f007f007f) | (word & 0x7f007f007f007f00) >> 1;
    word = (word & 0x00003fff00003fff) | (word & 0x3fff00003fff0000) >> 2;
    word = (word & 0x000000000fffffff) | (word & 0x0fffffff00000000) >> 4;
    unsigned unused_bits = 64 - 7 * length;
    return (int64_t)(word << unused_bits) >> unused_bits;
}

static inline uint64_t next_small(struct cursor *column)
{
    return LIKELY(cursor_left(column) && *column->at < 0x80) ? *column->at++ : cursor_uleb(column);
}

static inline uint32_t checked_id(uint64_t id, size_t limit, bool *damaged)
{
    *damaged |= id >= limit;
    return id;
}

static inline uint64_t next_optional(struct block_decoder *decoder, uint64_t shape,
                                     enum fact_column column)
{
    return shape & SHAPE_HAS(column) ? cursor_sleb(&decoder->columns[column]) : 0;
}

static bool read_rare_fields(struct block_decoder *decoder, uint64_t shape, struct fact *fact)
{
    const struct fact_limits *limits = &decoder->limits;
    bool damaged = false;
#define NEXT(column) next_optional(decoder, shape, column)
    uint64_t duration = NEXT(FACT_DURATION), name = NEXT(FACT_NAME);
    uint64_t attributes = NEXT(FACT_ATTRIBUTES);
    if (shape & SHAPE_RECALLS) {
        name = decoder->recollection.name += name;
        struct recalled *recalled = &decoder->recollection.by_name[name % RECALLED_NAMES];
        duration = recalled->duration += duration;
        attributes = recalled->attributes += attributes;
    }
    fact->duration = duration;
    fact->name = checked_id(name, limits->strings, &damaged);
    fact->attributes = checked_id(attributes, limits->attributes, &damaged);
    fact->peer_track = checked_id(NEXT(FACT_PEER_TRACK), limits->tracks, &damaged);
    fact->peer_stack = checked_id(NEXT(FACT_PEER_STACK), limits->stacks, &damaged);
    fact->low = (int64_t)NEXT(FACT_LOW);
    fact->high = (int64_t)NEXT(FACT_HIGH);
#undef NEXT
    fact->time = shape & SHAPE_FOLLOWS; // until read_places() puts the time there
    return !damaged;
}

// Each of these reads a column or two for all the facts: short loops keep their state in registers.

// Also counts the weights.
static bool read_shapes(struct block_decoder *decoder, struct facts *facts)
{
    struct cursor shapes = decoder->columns[FACT_SHAPE], stacks = decoder->columns[FACT_STACK];
    uint64_t stack = decoder->stack, highest_stack = 0;
    uint32_t kinds = 0, weight_count = 0;
    FOR_EACH (fact, facts) {
        uint64_t shape = cursor_uleb(&shapes);
        stack += shape & SHAPE_HAS(FACT_STACK) ? next_varied(&stacks) : 0;
        *fact = (struct fact){.kind = shape & ((1U << SHAPE_KIND_BITS) - 1),
                              .weight_count = shape >> SHAPE_KIND_BITS & FACT_MAX_WEIGHTS,
                              .stack = stack};
        highest_stack = MAX(highest_stack, stack);
        kinds |= 1U << fact->kind;
        weight_count += fact->weight_count;
        if (shape >= SHAPE_HAS(FACT_DURATION) && !read_rare_fields(decoder, shape, fact))
            return false;
    }
    decoder->columns[FACT_SHAPE] = shapes;
    decoder->columns[FACT_STACK] = stacks;
    decoder->stack = stack;
    if (weight_count > cursor_left(&decoder->columns[FACT_METRIC]))
        return false;
    vector_reserve(&facts->weights, weight_count + 1);
    facts->weights.count = weight_count;
    return highest_stack < decoder->limits.stacks && !(kinds & ~decoder->block->kinds);
}

static bool read_places(struct block_decoder *decoder, struct facts *facts)
{
    struct cursor times = decoder->columns[FACT_TIME], tracks = decoder->columns[FACT_TRACK];
    uint64_t duration = decoder->duration;
    uint64_t time = decoder->time, first = decoder->block->first_time,
             last = decoder->block->last_time;
    size_t track_count = decoder->limits.tracks;
    const struct weight *weights = facts->weights.items;
    bool damaged = false;
    FOR_EACH (fact, facts) {
        fact->time = time += next_varied(&times) + (fact->time ? duration : 0);
        duration = fact->duration;
        damaged |= time < first || time > last || fact->duration > last - time;
        fact->track = checked_id(next_small(&tracks), track_count, &damaged);
        fact->weights = weights;
        weights += fact->weight_count;
    }
    decoder->columns[FACT_TIME] = times;
    decoder->columns[FACT_TRACK] = tracks;
    decoder->time = time;
    decoder->duration = duration;
    return !damaged;
}

static bool read_weights(struct block_decoder *decoder, struct facts *facts)
{
    struct cursor metrics = decoder->columns[FACT_METRIC], values = decoder->columns[FACT_VALUE];
    size_t metric_count = decoder->limits.metrics;
    bool damaged = false;
    struct weight *end = facts->weights.items + facts->weights.count;
    for (struct weight *weight = facts->weights.items; weight != end; weight++) {
        weight->metric = checked_id(next_small(&metrics), metric_count, &damaged);
        weight->value = cursor_sleb(&values);
    }
    decoder->columns[FACT_METRIC] = metrics;
    decoder->columns[FACT_VALUE] = values;
    return !damaged;
}

bool block_decoder_read(struct block_decoder *decoder, uint32_t count, struct facts *into)
{
    count = MIN(count, decoder->facts_left);
    decoder->facts_left -= count;
    into->count = into->weights.count = 0;
    vector_reserve(into, count);
    into->count = count;
    bool is_sound =
        read_shapes(decoder, into) && read_places(decoder, into) && read_weights(decoder, into);
    for (size_t i = 0; i < FACT_COLUMNS; i++)
        is_sound &= !decoder->columns[i].failed;
    return is_sound;
}
