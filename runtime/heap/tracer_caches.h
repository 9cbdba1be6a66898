// The tracer's tables: the rule for each address, and the node for each frame under its caller's.
#pragma once

#include "heap/tracer.h"

static inline uint64_t cache_hash(uint64_t address, uint64_t earlier)
{
    return (address + (earlier << 7 | earlier >> 57)) * 0x9e3779b97f4a7c15;
}

// Valid until the next call.
struct cached_rule *tracer_rule(struct tracer *tracer, struct journal *journal, uint64_t address);

// Trying the callee's last caller first lets the CPU run ahead of the loads from the stack.
static inline struct cached_rule *tracer_rule_after(struct tracer *tracer, struct journal *journal,
                                                    struct cached_rule *callee, uint64_t address)
{
    struct cached_rule *entry = &tracer->rules[callee->caller];
    if (UNLIKELY(entry->address != address)) {
        entry = tracer_rule(tracer, journal, address);
        callee->caller = (uint32_t)(entry - tracer->rules);
    }
    return entry;
}

uint32_t tracer_add_node(struct tracer *tracer, struct journal *journal, struct cached_node *entry,
                         uint64_t pc, uint32_t link);

static inline bool tracer_has_room(const struct tracer *tracer, size_t nodes)
{
    return tracer->node_fill.count + nodes <= tracer->node_fill.size / 2;
}

// There must be room for it. The search starts from the hash of the path, and not from the caller's
// node, so that the look-ups of a stack's frames need not wait for each other.
static inline uint32_t tracer_node(struct tracer *tracer, struct journal *journal,
                                   uint64_t path_hash, uint64_t pc, uint32_t link)
{
    for (uint32_t at = path_hash >> 40;; at++) {
        struct cached_node *entry = &tracer->nodes[at & (tracer->node_fill.size - 1)];
        if (LIKELY(entry->pc == pc && entry->link == link))
            return entry->node;
        if (!entry->pc)
            return tracer_add_node(tracer, journal, entry, pc, link);
    }
}

// These two forget the last stack too.
void tracer_make_room(struct tracer *tracer);
void tracer_forget(struct tracer *tracer);
