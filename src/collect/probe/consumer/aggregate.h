// An aggregation's entries, as far as they have come from the kernel, and what they amount to.
#pragma once

#include "collect/probe/consumer/value.h"

struct aggregate {
    const struct aggregation *aggregation;
    struct string_table keys; // each entry's, packed
    VECTOR(uint64_t) words;
    int64_t divisor;
    uint32_t cut; // the epoch before which the kernel has nothing more
    bool was_printed;
};

// The entries of some aggregates with like keys, in order.
struct ranking {
    VECTOR_FIELDS(struct interned_string);
};

struct order {
    bool by_key, is_reversed;
    size_t column, key; // which aggregate's values, and which key, count first
};

void aggregate_deinit(struct aggregate *aggregate);
void aggregate_add(struct aggregate *aggregate, const struct value *keys, const uint64_t *words);
// NULL if it has no such entry.
const uint64_t *aggregate_find(const struct aggregate *aggregate, struct interned_string key);
// Reads one of a packed key's values, and moves on to the next.
struct value aggregate_next_key(const char **packed, struct type type);
// Keeps the entries with the greatest values, or with a negative count the least.
void aggregate_truncate(struct aggregate *aggregate, int64_t count);
void aggregate_clear(struct aggregate *aggregate);

// For all but distributions. `words` may be NULL.
int64_t aggregate_result(const struct aggregate *aggregate, const uint64_t *words);
// The least value of a distribution's bucket.
int64_t bucket_value(const struct aggregation *aggregation, size_t bucket);

void ranking_init(struct ranking *ranking, struct aggregate *const *aggregates, size_t count,
                  struct order order);
