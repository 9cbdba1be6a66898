#include "analyse/place_costs.h"

#include "analyse/names.h"

// A stack whose innermost frame is in a place. Node 0 stands above them all.
struct node {
    uint32_t place, parent, first_child, next_sibling;
    int64_t total;
};

struct nodes {
    VECTOR_FIELDS(struct node);
};

// Returns by stack the node of its innermost frame that is in a place.
static uint32_t *find_nodes(const struct profile *profile, const struct frame_place *places,
                            struct nodes *nodes)
{
    uint32_t *nearest = NEW_ARRAY(uint32_t, profile->stacks.count);
    vector_extend(nodes, 1);
    for (stack_id id = 1; id < profile->stacks.count; id++) {
        struct stack stack = profile->stacks.items[id];
        uint32_t parent = nearest[id] = nearest[stack.caller], place = places[stack.frame].place;
        if (!place)
            continue;
        nearest[id] = nodes->count;
        vector_push(nodes, {place, parent, .next_sibling = nodes->items[parent].first_child});
        nodes->items[parent].first_child = nearest[id];
    }
    return nearest;
}

// Depth first, so that a place is known to be open further out.
static void add_totals(const struct nodes *nodes, struct cost *costs, size_t place_count)
{
    AUTO_FREE uint32_t *open = NEW_ARRAY(uint32_t, place_count + 1);
    struct node *all = nodes->items;
    for (uint32_t at = all->first_child; at;) {
        open[all[at].place]++;
        uint32_t next = all[at].first_child;
        for (; !next && at; at = all[at].parent) {
            all[all[at].parent].total += all[at].total;
            if (--open[all[at].place] == 0)
                costs[all[at].place].total += all[at].total;
            next = all[at].next_sibling;
        }
        at = next;
    }
}

static struct frame_place place_of(const struct study *study, const struct frame_place *places,
                                   stack_id stack)
{
    return places[study->profile->stacks.items[stack].frame];
}

// What recursion costs is already among the function's own costs and other calls.
static void add_calls(const struct study *study, const struct frame_place *places,
                      struct cost *costs)
{
    for (size_t row = 0; row < study->arcs.rows.count; row++) {
        struct arc arc = study->arcs.rows.items[row];
        if (stack_function(study->profile, arc.caller) !=
            stack_function(study->profile, arc.callee))
            add_saturating(&costs[place_of(study, places, arc.caller).place].total,
                           column_get(&study->arcs.columns.items[study->metric], row));
    }
}

struct cost *place_costs(const struct study *study, const struct frame_place *places,
                         size_t place_count)
{
    struct cost *costs = NEW_ARRAY(struct cost, place_count + 1);
    AUTO_FREE struct nodes nodes = {0};
    AUTO_FREE uint32_t *nearest = find_nodes(study->profile, places, &nodes);
    for (size_t row = 0; row < study->weights.rows.count; row++) {
        stack_id stack = study->weights.rows.items[row].stack;
        struct frame_place innermost = place_of(study, places, stack);
        int64_t weight = weights_get(&study->weights, study->metric, row);
        nodes.items[nearest[stack]].total += weight;
        costs[innermost.place].self += innermost.is_own ? weight : 0;
    }
    add_totals(&nodes, costs, place_count);
    add_calls(study, places, costs);
    return costs;
}
