#include "collect/probe/consumer/aggregate.h"

#include <math.h>

#include "base/buffer.h"

void aggregate_deinit(struct aggregate *aggregate)
{
    string_table_deinit(&aggregate->keys);
    vector_deinit(&aggregate->words);
    aggregate->keys = (struct string_table){0};
}

static void add_words(struct aggregate *aggregate, struct interned_string key,
                      const uint64_t *words)
{
    const struct aggregation *aggregation = aggregate->aggregation;
    size_t count = aggregation->word_count;
    size_t index = string_table_intern(&aggregate->keys, key.text, key.length);
    vector_extend(&aggregate->words, (index + 1) * count);
    uint64_t *totals = aggregate->words.items + index * count;
    bool is_extreme =
        aggregation->function == AGGREGATE_MINIMUM || aggregation->function == AGGREGATE_MAXIMUM;
    for (size_t i = 0; i < count; i++)
        totals[i] = is_extreme && i ? MAX(totals[i], words[i]) : totals[i] + words[i];
    if (aggregation->function == AGGREGATE_DEVIATION)
        totals[3] += totals[2] < words[2];
}

void aggregate_add(struct aggregate *aggregate, const struct value *keys, const uint64_t *words)
{
    CLEANUP(buffer_deinit) struct buffer packed = {0};
    for (size_t i = 0; i < aggregate->aggregation->key_count; i++) {
        if (keys[i].text)
            buffer_add(&packed, keys[i].text, strlen(keys[i].text) + 1);
        else
            buffer_add(&packed, &keys[i].number, sizeof keys[i].number);
    }
    add_words(aggregate, (struct interned_string){buffer_string(&packed), packed.count}, words);
}

struct value aggregate_next_key(const char **packed, struct type type)
{
    struct value value = {type};
    if (type.kind == TYPE_INTEGER || type_is_stack(type))
        memcpy(&value.number, *packed, sizeof value.number);
    else
        value.text = *packed;
    *packed += value.text ? strlen(value.text) + 1 : sizeof value.number;
    return value;
}

const uint64_t *aggregate_find(const struct aggregate *aggregate, struct interned_string key)
{
    size_t index = string_table_find(&aggregate->keys, key.text, key.length);
    return index == NOT_FOUND ? NULL
                              : aggregate->words.items + index * aggregate->aggregation->word_count;
}

// About the mean's whole part, so that the large terms cancel exactly.
static int64_t deviation(const uint64_t *words)
{
    __int128 count = words[0], sum = (int64_t)words[1], whole = sum / count;
    unsigned __int128 squares = (unsigned __int128)words[3] << 64 | words[2];
    squares -= (unsigned __int128)whole * (2 * sum - count * whole);
    long double fraction = (long double)(sum % count) / count;
    return (int64_t)sqrtl(fmaxl((long double)squares / count - fraction * fraction, 0));
}

static int64_t raw_result(enum aggregating function, const uint64_t *words)
{
    switch (function) {
    case AGGREGATE_COUNT:
        return (int64_t)words[0];
    case AGGREGATE_SUM:
        return (int64_t)words[1];
    case AGGREGATE_AVERAGE:
        return (int64_t)words[1] / (int64_t)words[0];
    case AGGREGATE_DEVIATION:
        return deviation(words);
    default:
        return (int64_t)(words[1] ^ extreme_code(function));
    }
}

int64_t aggregate_result(const struct aggregate *aggregate, const uint64_t *words)
{
    return words && words[0]
               ? raw_result(aggregate->aggregation->function, words) / aggregate->divisor
               : 0;
}

int64_t bucket_value(const struct aggregation *aggregation, size_t bucket)
{
    if (aggregation->function == AGGREGATE_LINEAR)
        return (int64_t)(bucket ? aggregation->low + (bucket - 1) * aggregation->step
                                : aggregation->low - UINT64_C(1));
    int distance = (int)bucket - QUANTIZE_ZERO_BUCKET;
    return distance ? (distance < 0 ? -1 : 1) * (INT64_C(1) << (abs(distance) - 1)) : 0;
}

// What an entry is sorted by.
static long double weigh(const struct aggregate *aggregate, const uint64_t *words)
{
    const struct aggregation *aggregation = aggregate->aggregation;
    if (aggregation->function < AGGREGATE_QUANTIZE)
        return words && words[0] ? raw_result(aggregation->function, words) : 0;
    long double total = 0;
    for (size_t i = 0; words && i < aggregation->word_count; i++)
        total += (long double)bucket_value(aggregation, i) * (int64_t)words[i];
    return total;
}

struct weighed_key {
    long double weight;
    struct interned_string key;
};

struct comparison {
    const struct aggregation *aggregation;
    struct order order;
};

// By the keys from `first` on.
static int compare_keys(const struct aggregation *aggregation, const char *left, const char *right,
                        size_t first)
{
    for (size_t i = 0; i < aggregation->key_count; i++) {
        struct value a = aggregate_next_key(&left, aggregation->keys[i]);
        struct value b = aggregate_next_key(&right, aggregation->keys[i]);
        int order = a.text             ? strcmp(a.text, b.text)
                    : a.type.is_signed ? COMPARE(a.number, b.number)
                                       : COMPARE((uint64_t)a.number, (uint64_t)b.number);
        if (order && i >= first)
            return order;
    }
    return 0;
}

static int compare_entries(const void *left, const void *right, void *context)
{
    const struct weighed_key *a = left, *b = right;
    const struct comparison *by = context;
    int order = by->order.by_key ? 0 : COMPARE(a->weight, b->weight);
    order = order ?: compare_keys(by->aggregation, a->key.text, b->key.text, by->order.key);
    order = order ?: compare_keys(by->aggregation, a->key.text, b->key.text, 0);
    return by->order.is_reversed ? -order : order;
}

void ranking_init(struct ranking *ranking, struct aggregate *const *aggregates, size_t count,
                  struct order order)
{
    const struct aggregate *leading = aggregates[order.column < count ? order.column : 0];
    AUTO_VECTOR(struct weighed_key) entries = {0};
    for (size_t i = 0; i < count; i++) {
        FOR_EACH (key, &aggregates[i]->keys) {
            size_t first = 0;
            while (!aggregate_find(aggregates[first], *key))
                first++;
            if (first == i)
                vector_push(&entries, {weigh(leading, aggregate_find(leading, *key)), *key});
        }
    }
    if (entries.count)
        qsort_r(entries.items, entries.count, sizeof *entries.items, compare_entries,
                &(struct comparison){leading->aggregation, order});
    *ranking = (struct ranking){0};
    FOR_EACH (entry, &entries)
        vector_push(ranking, entry->key);
}

void aggregate_truncate(struct aggregate *aggregate, int64_t count)
{
    CLEANUP(aggregate_deinit) struct aggregate old = *aggregate;
    *aggregate =
        (struct aggregate){old.aggregation, .divisor = old.divisor, old.cut, old.was_printed};
    AUTO_FREE struct ranking ranking = {0};
    if (count)
        ranking_init(&ranking, &(struct aggregate *){&old}, 1,
                     (struct order){.is_reversed = count > 0});
    for (size_t i = 0; i < MIN(ranking.count, count < 0 ? -(uint64_t)count : (uint64_t)count); i++)
        add_words(aggregate, ranking.items[i], aggregate_find(&old, ranking.items[i]));
}

void aggregate_clear(struct aggregate *aggregate)
{
    FOR_EACH (word, &aggregate->words)
        *word = 0;
}
