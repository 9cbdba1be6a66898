#include "collect/counters/plan.h"

struct error *plan_add(struct event_list *list, const char *text)
{
    size_t first = list->count;
    TRY(event_list_parse(list, text));
    for (size_t i = first; i < list->count; i++)
        list->items[i].weak_group = true;
    return NULL;
}

static bool any_core_has(const struct hardware *hardware, const char *alias)
{
    FOR_EACH (pmu, &hardware->pmus)
        if (pmu->is_core && pmu_has_alias(pmu, alias))
            return true;
    return false;
}

struct error *plan_defaults(struct event_list *list, bool counts_cpus)
{
    static const char *const stalls[] = {"stalled-cycles-frontend", "stalled-cycles-backend"};
    TRY(plan_add(list, counts_cpus ? "cpu-clock" : "task-clock"));
    TRY(plan_add(list, "context-switches,cpu-migrations,page-faults,{cycles,instructions}"));
    for (size_t i = 0; i < ARRAY_LENGTH(stalls); i++)
        if (any_core_has(&list->hardware, stalls[i]))
            TRY(plan_add(list, stalls[i]));
    return plan_add(list, "{branches,branch-misses}");
}

struct error *plan_details(struct event_list *list, size_t level)
{
    static const char *const levels[] = {
        "{L1-dcache-loads,L1-dcache-load-misses},{LLC-loads,LLC-load-misses}",
        ("{L1-icache-loads,L1-icache-load-misses},{dTLB-loads,dTLB-load-misses},"
         "{iTLB-loads,iTLB-load-misses}"),
        "L1-dcache-prefetches,L1-dcache-prefetch-misses",
    };
    for (size_t i = 0; i < MIN(level, ARRAY_LENGTH(levels)); i++)
        TRY(plan_add(list, levels[i]));
    return NULL;
}
