// The tracer's tables: the rule for each address, and the node for each frame under its caller's.
#pragma once

#include "heap/tracer.h"

static inline uint32_t cache_hash(uint64_t address, uint64_t link)
{
    return (uint32_t)((address + (link << 24)) * 0x9e3779b97f4a7c15 >> 40);
}

const struct rule *tracer_add_rule(struct tracer *tracer, struct journal *journal,
                                   uint64_t address);

// The entry that has the address, or else the free one for it.
static inline struct cached_rule *tracer_rule_entry(struct tracer *tracer, uint64_t address)
{
    for (uint32_t at = cache_hash(address, 0);; at++) {
        struct cached_rule *entry = &tracer->rules[at & (tracer->rule_fill.size - 1)];
        if (LIKELY(entry->address == address) || !entry->address)
            return entry;
    }
}

// Valid until the next call.
static inline const struct rule *tracer_rule(struct tracer *tracer, struct journal *journal,
                                             uint64_t address)
{
    struct cached_rule *entry = tracer_rule_entry(tracer, address);
    return LIKELY(entry->address) ? &entry->rule : tracer_add_rule(tracer, journal, address);
}

uint32_t tracer_add_node(struct tracer *tracer, struct journal *journal, struct cached_node *entry,
                         uint64_t pc, uint32_t link);

static inline bool tracer_has_room(const struct tracer *tracer, size_t nodes)
{
    return tracer->node_fill.count + nodes <= tracer->node_fill.size / 2;
}

// There must be room for it.
static inline uint32_t tracer_node(struct tracer *tracer, struct journal *journal, uint32_t caller,
                                   const struct traced_frame *frame)
{
    uint32_t link = caller * 2 + frame->is_in_call;
    for (uint32_t at = cache_hash(frame->pc, link);; at++) {
        struct cached_node *entry = &tracer->nodes[at & (tracer->node_fill.size - 1)];
        if (LIKELY(entry->pc == frame->pc && entry->link == link))
            return entry->node;
        if (!entry->pc)
            return tracer_add_node(tracer, journal, entry, frame->pc, link);
    }
}

// These two forget the last stack too.
void tracer_make_room(struct tracer *tracer);
void tracer_forget(struct tracer *tracer);
