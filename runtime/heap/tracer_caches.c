#include "heap/tracer_caches.h"

#include <string.h>

#include "heap/objects.h"

#define FIRST_SIZE 256
#define GROWTH 4

_Static_assert(TRACER_MOST_NODES / 2 < 1 << HEAP_NODE_BITS, "a node fits an event");
_Static_assert(TRACER_MOST_NODES / 2 >= TRACER_DEPTH, "a stack fits the table");

// The linker's names for the ends of this library's code.
extern const char __ehdr_start[] __attribute__((visibility("hidden")));
extern const char __etext[] __attribute__((visibility("hidden")));

static void start_anew(struct fill *fill, void *entries, size_t entry_size, uint32_t size)
{
    memset(entries, 0, fill->size * entry_size);
    *fill = (struct fill){MAX(size, FIRST_SIZE), 0};
}

// The entry that has the address, or else the free one for it.
static inline struct cached_rule *find_rule(struct tracer *tracer, uint64_t address)
{
    for (uint32_t at = cache_hash(address, 0) >> 40;; at++) {
        struct cached_rule *entry = &tracer->rules[at & (tracer->rule_fill.size - 1)];
        if (LIKELY(entry->address == address) || !entry->address)
            return entry;
    }
}

__attribute__((noinline)) static struct cached_rule *
add_rule(struct tracer *tracer, struct journal *journal, uint64_t address)
{
    struct fill *fill = &tracer->rule_fill;
    if (fill->count >= fill->size / 2)
        start_anew(fill, tracer->rules, sizeof *tracer->rules,
                   MIN(fill->size * GROWTH, TRACER_MOST_RULES));
    struct object object = object_at(address);
    object_announce(&object, journal);
    struct cached_rule *entry = find_rule(tracer, address);
    *entry = (struct cached_rule){address, rule_from_cfi(&object.cfi, address)};
    fill->count++;
    return entry;
}

struct cached_rule *tracer_rule(struct tracer *tracer, struct journal *journal, uint64_t address)
{
    struct cached_rule *entry = find_rule(tracer, address);
    return LIKELY(entry->address) ? entry : add_rule(tracer, journal, address);
}

uint32_t tracer_add_node(struct tracer *tracer, struct journal *journal, struct cached_node *entry,
                         uint64_t pc, uint32_t link)
{
    uint32_t node = ++tracer->node_fill.count;
    if (pc >= (uint64_t)__ehdr_start && pc < (uint64_t)__etext)
        node = link / 2;
    else
        journal_write(journal, HEAP_FRAME, pc, link, node);
    *entry = (struct cached_node){pc, link, node};
    return node;
}

void tracer_make_room(struct tracer *tracer)
{
    start_anew(&tracer->node_fill, tracer->nodes, sizeof *tracer->nodes,
               MIN(tracer->node_fill.size * GROWTH, TRACER_MOST_NODES));
    tracer->kept_count = 0;
}

void tracer_forget(struct tracer *tracer)
{
    tracer->generation = objects_generation;
    start_anew(&tracer->rule_fill, tracer->rules, sizeof *tracer->rules, tracer->rule_fill.size);
    start_anew(&tracer->node_fill, tracer->nodes, sizeof *tracer->nodes, tracer->node_fill.size);
    tracer->kept_count = 0;
}
