// Brings the entries of aggregations from the kernel's maps, and from records, into aggregates.
#pragma once

#include "collect/probe/bpf/maps.h"
#include "collect/probe/consumer/aggregate.h"
#include "collect/probe/consumer/saving.h"

struct harvest {
    struct maps *maps;
    struct stacks *stacks;
    struct saving *saving;        // or NULL
    struct aggregate *aggregates; // by aggregation
    VECTOR(struct value) keys;
    // Clear it when new cuts may have been made: programs may still be adding to the epochs before.
    bool is_settled;
};

void harvest_init(struct harvest *harvest, struct maps *maps, struct stacks *stacks,
                  struct saving *saving);
void harvest_deinit(struct harvest *harvest);

// Adds one entry, whose keys are the update's fields.
void harvest_entry(struct harvest *harvest, const struct action *update,
                   const struct origin *origin, const uint64_t *words);
// All that an aggregation with epochs gained before the cut.
struct aggregate *harvest_until(struct harvest *harvest, const struct aggregation *aggregation,
                                uint32_t cut);
// Once, when tracing has stopped: the aggregations that have no epochs.
void harvest_plain(struct harvest *harvest);
