#include "formats/gmon_costs.h"

#include <math.h>

#include "analyse/cycles.h"
#include "analyse/names.h"

// A function, or a cycle of them.
struct group {
    double time;          // with its callees, once `waiting` is 0
    uint64_t calls;       // from outside
    uint32_t waiting;     // its arcs to groups whose time is not known yet
    uint32_t last_arc_in; // plus one
};

void gmon_costs_deinit(struct gmon_costs *costs)
{
    vector_deinit(&costs->own_times);
    vector_deinit(&costs->arcs);
}

static void add_fact(struct profile *profile, struct fact fact, const char *counted, uint64_t count,
                     double time)
{
    struct weight weights[] = {{profile_metric(profile, counted), (int64_t)count},
                               {profile_metric(profile, "cpu"), llround(fmin(time, 0x1p62))}};
    fact.weights = weights;
    fact.weight_count = ARRAY_LENGTH(weights);
    profile_add(profile, &fact);
}

void gmon_costs_add_samples(struct gmon_costs *costs, stack_id stack, uint64_t samples,
                            uint64_t time)
{
    vector_extend(&costs->own_times, costs->profile->functions.count);
    costs->own_times.items[stack_function(costs->profile, stack)] += (double)time;
    add_fact(costs->profile, (struct fact){FACT_SAMPLE, .stack = stack}, "samples", samples,
             (double)time);
}

void gmon_costs_add_calls(struct gmon_costs *costs, stack_id caller, stack_id callee,
                          uint32_t calls)
{
    if (calls)
        vector_push(&costs->arcs, {caller, callee, calls});
}

static double time_of_calls(const struct group *callee, uint32_t calls)
{
    return callee->time * calls / (double)callee->calls;
}

// From the groups that call no other, up. `edges` are by arc, and between groups.
static void pass_times_up(const struct gmon_costs *costs, struct group *groups,
                          const struct edge *edges)
{
    AUTO_FREE uint32_t *earlier_in = NEW_ARRAY(uint32_t, costs->arcs.count);
    for (uint32_t i = 0; i < costs->arcs.count; i++) {
        if (edges[i].from == edges[i].to)
            continue;
        groups[edges[i].from].waiting++;
        groups[edges[i].to].calls += costs->arcs.items[i].calls;
        earlier_in[i] = groups[edges[i].to].last_arc_in;
        groups[edges[i].to].last_arc_in = i + 1;
    }
    AUTO_VECTOR(uint32_t) ready = {0};
    for (uint32_t group = 0; group < costs->own_times.count; group++)
        if (!groups[group].waiting)
            vector_push(&ready, group);
    while (ready.count) {
        const struct group *callee = &groups[ready.items[--ready.count]];
        for (uint32_t arc = callee->last_arc_in; arc; arc = earlier_in[arc - 1]) {
            uint32_t caller = edges[arc - 1].from;
            groups[caller].time += time_of_calls(callee, costs->arcs.items[arc - 1].calls);
            if (!--groups[caller].waiting)
                vector_push(&ready, caller);
        }
    }
}

void gmon_costs_finish(struct gmon_costs *costs)
{
    struct profile *profile = costs->profile;
    size_t count = profile->functions.count;
    vector_extend(&costs->own_times, count);
    AUTO_VECTOR(struct edge) edges = {0};
    FOR_EACH (arc, &costs->arcs)
        vector_push(&edges,
                    {stack_function(profile, arc->caller), stack_function(profile, arc->callee)});
    AUTO_FREE uint32_t *group_of = cycles_find(edges.items, edges.count, count);
    AUTO_FREE struct group *groups = NEW_ARRAY(struct group, count);
    for (function_id function = 0; function < count; function++)
        groups[group_of[function]].time += costs->own_times.items[function];
    FOR_EACH (edge, &edges)
        *edge = (struct edge){group_of[edge->from], group_of[edge->to]};
    pass_times_up(costs, groups, edges.items);
    for (size_t i = 0; i < edges.count; i++) {
        const struct gmon_arc *arc = &costs->arcs.items[i];
        struct edge edge = edges.items[i];
        add_fact(profile, (struct fact){FACT_ARC, .stack = arc->callee, .peer_stack = arc->caller},
                 "calls", arc->calls,
                 edge.from == edge.to ? 0 : time_of_calls(&groups[edge.to], arc->calls));
    }
}
