#include "collect/counters/generic.h"

#include <strings.h>

#define HARDWARE(code) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##code
#define SOFTWARE(code) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##code
#define CACHE(cache, operation, result)                                                            \
    PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_OP_##operation << 8 |    \
                            PERF_COUNT_HW_CACHE_RESULT_##result << 16

// clang-format off
#define ACCESSES(name, cache, one, many, operation, what)                                          \
    {name "-" many, name "-" one, CACHE(cache, operation, ACCESS), many " in " what},              \
    {name "-" one "-misses", name "-" many "-misses", CACHE(cache, operation, MISS),               \
     many " that missed " what}
#define LOADS(name, cache, what) ACCESSES(name, cache, "load", "loads", READ, what)
#define STORES(name, cache, what) ACCESSES(name, cache, "store", "stores", WRITE, what)
#define PREFETCHES(name, cache, what) ACCESSES(name, cache, "prefetch", "prefetches", PREFETCH, what)
#define ALL(...) LOADS(__VA_ARGS__), STORES(__VA_ARGS__), PREFETCHES(__VA_ARGS__)
// clang-format on

const struct generic_event generic_events[] = {
    {"cycles", "cpu-cycles", HARDWARE(CPU_CYCLES), "core clock cycles"},
    {"instructions", NULL, HARDWARE(INSTRUCTIONS), "instructions retired"},
    {"cache-references", NULL, HARDWARE(CACHE_REFERENCES), "accesses to an outer cache"},
    {"cache-misses", NULL, HARDWARE(CACHE_MISSES), "accesses that missed that cache"},
    {"branches", "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS), "branches retired"},
    {"branch-misses", NULL, HARDWARE(BRANCH_MISSES), "branches mispredicted"},
    {"bus-cycles", NULL, HARDWARE(BUS_CYCLES), "bus clock cycles"},
    {"stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND),
     "cycles in which nothing was issued"},
    {"stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND),
     "cycles in which nothing was retired"},
    {"ref-cycles", NULL, HARDWARE(REF_CPU_CYCLES), "cycles at the nominal frequency"},

    {"cpu-clock", NULL, SOFTWARE(CPU_CLOCK), "time by each CPU's clock"},
    {"task-clock", NULL, SOFTWARE(TASK_CLOCK), "time that the task ran"},
    {"page-faults", "faults", SOFTWARE(PAGE_FAULTS), "page faults"},
    {"minor-faults", NULL, SOFTWARE(PAGE_FAULTS_MIN), "page faults served from memory"},
    {"major-faults", NULL, SOFTWARE(PAGE_FAULTS_MAJ), "page faults that waited for a disk"},
    {"context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES), "switches away from the task"},
    {"cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS), "moves to another CPU"},
    {"cgroup-switches", NULL, SOFTWARE(CGROUP_SWITCHES), "switches to a task of another cgroup"},
    {"alignment-faults", NULL, SOFTWARE(ALIGNMENT_FAULTS), "unaligned accesses that trapped"},
    {"emulation-faults", NULL, SOFTWARE(EMULATION_FAULTS), "instructions that the kernel emulated"},
    {"dummy", NULL, SOFTWARE(DUMMY), "nothing"},
    {"duration_time", NULL, EVENT_TYPE_TIME, TIME_ELAPSED, "time elapsed (stat only)"},
    {"user_time", NULL, EVENT_TYPE_TIME, TIME_USER, "a command's time in user mode (stat only)"},
    {"system_time", NULL, EVENT_TYPE_TIME, TIME_SYSTEM,
     "a command's time in the kernel (stat only)"},

    ALL("L1-dcache", L1D, "the level 1 data cache"),
    LOADS("L1-icache", L1I, "the level 1 instruction cache"),
    PREFETCHES("L1-icache", L1I, "the level 1 instruction cache"),
    ALL("LLC", LL, "the last-level cache"),
    ALL("dTLB", DTLB, "the data TLB"),
    LOADS("iTLB", ITLB, "the instruction TLB"),
    LOADS("branch", BPU, "the branch predictor"),
    ALL("node", NODE, "the local memory node"),
    {0},
};

const struct generic_event *generic_event_find(const char *name)
{
    for (const struct generic_event *event = generic_events; event->name; event++)
        if (strcasecmp(event->name, name) == 0 ||
            (event->other_name && strcasecmp(event->other_name, name) == 0))
            return event;
    return NULL;
}

const struct generic_event *generic_event_of(const struct perf_event_attr *attr)
{
    for (const struct generic_event *event = generic_events; event->name; event++)
        if (event->type == attr->type && event->config == (attr->config & PERF_HW_EVENT_MASK))
            return event;
    return NULL;
}
